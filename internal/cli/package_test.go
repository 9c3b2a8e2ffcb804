//go:build peers

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func expectLinksWork(t *testing.T, folder string) {
	t.Helper()
	pages, _ := filepath.Glob(folder + "/*.md")
	if !slices.Contains(pages, folder+"/README.md") {
		t.Errorf("%s has no README", folder)
	}
	localLink := regexp.MustCompile(`\]\(([^)#: ]+)[)#]`)
	for _, page := range pages {
		for _, link := range localLink.FindAllStringSubmatch(fileText(t, page), -1) {
			if _, err := os.Stat(filepath.Join(folder, link[1])); err != nil {
				t.Errorf("%s has a dead link: %v", filepath.Base(page), err)
			}
		}
	}
}

func TestPackagesRunACampaign(t *testing.T) {
	t.Parallel()
	const release = "1.2.3"
	dist, root := t.TempDir(), t.TempDir()
	in := func(folder, program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir = folder
		return cmd
	}
	build := exec.Command("../../scripts/package", runtime.GOARCH)
	build.Env = append(os.Environ(), "VERSION="+release, "DIST="+dist, "SOURCE_DATE_EPOCH=1700000000")
	mustSucceed(t, build)
	mustSucceed(t, in(dist, "sha256sum", "--check", "SHA256SUMS"))
	mustSucceed(t, in(dist, "dpkg-deb", "--extract", "edrbench_"+release+"_"+runtime.GOARCH+".deb", root))
	mustSucceed(t, in(dist, "tar", "-xf", "edrbench_"+release+"_linux_"+runtime.GOARCH+".tar.gz",
		"-C", root+"/usr", "--one-top-level=local", "--strip-components=1"))

	for _, prefix := range []string{"/usr", "/usr/local"} {
		binary := root + prefix + "/bin/edrbench"
		if said := mustSucceed(t, in(root, binary, "version")); !strings.HasPrefix(said, "edrbench "+release+" ") {
			t.Errorf("the version in %s is %s", prefix, said)
		}
		for _, file := range []string{
			"bash-completion/completions/edrbench", "edrbench/grafana/edrbench.json", "doc/edrbench/operations.md",
			"doc/edrbench/third-party/go/LICENSE", "doc/edrbench/third-party/uplot/LICENSE", "doc/edrbench/third-party/modernc.org/sqlite/LICENSE",
		} {
			if fileText(t, root, prefix, "share", file) == "" {
				t.Errorf("%s/share/%s is empty", prefix, file)
			}
		}

		expectLinksWork(t, root+prefix+"/share/doc/edrbench")

		// systemd-analyze looks for the program on this machine, and only warns of most mistakes.
		for _, name := range []string{"edrbench.service", "edrbench-worker@.service"} {
			unit := filepath.Join(t.TempDir(), strings.Replace(name, "@", "@left", 1))
			text := strings.Replace(fileText(t, root, prefix, "lib/systemd/system", name), "ExecStart=", "ExecStart="+root, 1)
			if err := os.WriteFile(unit, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
			if said := mustSucceed(t, exec.Command("systemd-analyze", "verify", unit)); strings.Contains(said, "edrbench") || !strings.Contains(text, binary) {
				t.Errorf("%s in %s does not start %s, or has a mistake:\n%s", name, prefix, binary, said)
			}
		}
	}

	data := t.TempDir()
	packaged := func(args ...string) *background {
		args = append(args, "--config", "etc/edrbench/bench.yaml", "--data", data)
		return startBackground(t, in(root, root+"/usr/bin/edrbench", args...))
	}
	expectExit(t, packaged("serve", "--listen", "127.0.0.1:0"), exitUsage, "needs an interface")
	expectExit(t, packaged("run", "--bus", "sim", "--trials", "30"), exitOK)
	if results := exportedResults(t, data); len(results) != 30 {
		t.Errorf("the campaign has %d results, want 30", len(results))
	}
}
