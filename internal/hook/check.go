package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"edrbench/internal/input"
)

// Check says why a command could not be started. It runs nothing.
func Check(command []string) error {
	if err := findProgram(command); err != nil {
		return err
	}
	return input.Under(fmt.Sprintf("command %q", command[0]), cmp.Or(checkFirstLine(command[0]), checkScript(command)))
}

func findProgram(command []string) error {
	if len(command) == 0 || command[0] == "" {
		return errors.New("the command is empty")
	}
	_, err := exec.LookPath(command[0])
	if err == nil {
		return nil
	}
	// What follows a space may be an argument, and so a secret.
	if first, _, spaced := strings.Cut(command[0], " "); spaced {
		return fmt.Errorf("command %q: there is no such program; give each argument as an entry of its own", first+" ...")
	}
	return fmt.Errorf("command %q: %w", command[0], errors.Unwrap(err))
}

// checkFirstLine looks for the interpreter of a program that is a script.
func checkFirstLine(program string) error {
	path, _ := exec.LookPath(program)
	file, err := os.Open(path)
	if err != nil {
		// A compiled program can be run without the right to read it.
		return nil
	}
	defer file.Close()
	const kernelReads = 256
	start, err := io.ReadAll(io.LimitReader(file, kernelReads))
	line, _, _ := strings.Cut(string(start), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	switch {
	case err != nil || !isScript && slices.Contains(start, 0):
		return err
	case !isScript || len(words) == 0:
		return errors.New("a script must start with a line such as #!/bin/sh")
	case strings.HasSuffix(line, "\r"):
		return errors.New("the script has Windows line ends (CRLF); save it with LF")
	}
	_, err = exec.LookPath(words[0])
	if err == nil && filepath.Base(words[0]) == "env" && len(words) == 2 && !strings.HasPrefix(words[1], "-") {
		_, err = exec.LookPath(words[1])
	}
	return input.Under("its interpreter", err)
}

// checkScript looks for the file in a command such as [python3, relay.py].
func checkScript(command []string) error {
	interpreters := []string{"sh", "bash", "dash", "python", "perl", "ruby", "node", "lua"}
	name := strings.TrimRight(filepath.Base(command[0]), "0123456789.")
	// Any other option may take a value, or replace the file.
	arguments := slices.DeleteFunc(slices.Clone(command[1:]), func(argument string) bool {
		return slices.Contains([]string{"-u", "-B", "-S", "-x"}, argument)
	})
	if len(arguments) == 0 || !slices.Contains(interpreters, name) || strings.HasPrefix(arguments[0], "-") {
		return nil
	}
	file, err := os.Open(arguments[0])
	if err != nil {
		return err
	}
	return file.Close()
}
