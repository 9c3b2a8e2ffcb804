package uds

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// slotMark stands for the number of a record slot, as one byte in hex.
const slotMark = "{slot}"

func fillSlot(text string, number int) string {
	return strings.ReplaceAll(text, slotMark, fmt.Sprintf("%02X", number))
}

// CommandForSlot copies a command, with the slot's number in place of each {slot}.
func CommandForSlot(command []string, number int) []string {
	command = slices.Clone(command)
	for i := range command {
		command[i] = fillSlot(command[i], number)
	}
	return command
}

// ForSlot copies steps, with the slot's number in place of each {slot}.
func ForSlot(steps []Step, number int) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		step := &steps[i]
		step.Request, step.Expect = fillSlot(step.Request, number), fillSlot(step.Expect, number)
		step.Command = CommandForSlot(step.Command, number)
		if step.Routine != nil {
			step.Routine = new(*step.Routine)
			step.Routine.Arguments, step.Routine.Until = fillSlot(step.Routine.Arguments, number), fillSlot(step.Routine.Until, number)
		}
		if step.Write != nil {
			step.Write = &Write{DID: step.Write.DID, Data: fillSlot(step.Write.Data, number)}
		}
	}
	return steps
}

// NamesSlot reports whether the steps differ from slot to slot.
func NamesSlot(steps []Step) bool { return !reflect.DeepEqual(ForSlot(steps, 1), ForSlot(steps, 2)) }
