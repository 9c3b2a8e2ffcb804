package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"edrbench/internal/can/socketcan"
)

// shortestQueue is the kernel's default, which the bench is known to work with.
const shortestQueue = 10

func (e *examination) link(name string) []finding {
	link, err := socketcan.Inspect(name)
	if err == nil {
		bus := e.Config.Bus
		findings := gradeLink(link, bus.Bitrate, name == bus.Interface || name == bus.MonitorInterface, socketcan.MayRestart())
		if name == bus.Interface {
			findings = append(findings, gradeEcho(link, bus.MonitorInterface)...)
		}
		return findings
	}
	remedy := "Plug in the adapter and load its driver."
	if strings.HasPrefix(name, "vcan") {
		remedy = fmt.Sprintf("sudo ip link add %[1]s type vcan && sudo ip link set %[1]s up", name)
	}
	if links, _ := socketcan.Links(); len(links) > 0 {
		var names []string
		for _, other := range links {
			names = append(names, other.Name)
		}
		remedy += " This machine has: " + strings.Join(names, ", ") + "."
	}
	return []finding{{failure, "link", err.Error(), remedy}}
}

// gradeLink compares an interface with the bench file's bitrate, which is that of the stimulus bus.
func gradeLink(link socketcan.Link, bitrate int, stimulus, mayRestart bool) []finding {
	name := link.Name
	setUp := fmt.Sprintf("sudo ip link set %[1]s down && sudo ip link set %[1]s up type can bitrate %[2]d", name, bitrate)
	if link.Virtual {
		setUp = fmt.Sprintf("sudo ip link set %s up", name)
	}
	switch {
	case !link.Up:
		return []finding{{failure, "link", name + " is down", setUp}}
	case link.State == socketcan.StateBusOff:
		return []finding{{failure, "link", name + " is bus-off", "Check the bitrate, the wiring and the two 120 Ω terminators. Then: " + setUp}}
	case link.Driver == "gs_usb" && link.RestartMs > 0:
		return []finding{{failure, "restart", name + " has restart-ms set. The driver gs_usb has no restart, so a bus-off can crash the kernel", setUp + " restart-ms 0"}}
	case link.Virtual:
		return []finding{{grade: good, subject: "link", fact: name + " is up, and virtual"}}
	}
	unless := func(sound bool, f finding) finding {
		if f.grade = warning; sound {
			f.grade = good
		}
		return f
	}
	restart := finding{subject: "restart", fact: "after a bus-off, " + name + " stays off",
		remedy: "edrbench restarts it if it has CAP_NET_ADMIN. The shipped systemd unit gives that, and so does: sudo setcap cap_net_admin+ep $(which edrbench)"}
	if link.RestartMs > 0 {
		restart.fact = "after a bus-off, the kernel restarts " + name
	} else if mayRestart {
		restart.fact = "after a bus-off, edrbench restarts " + name
	}
	return []finding{
		unless(link.State == socketcan.StateActive, finding{subject: "link", fact: fmt.Sprintf("%s is up, in the state error-%s", name, link.State), remedy: remedyNoAck}),
		unless(link.Bitrate == bitrate || link.Bitrate == 0 || !stimulus, finding{
			subject: "bitrate", fact: fmt.Sprintf("%s reports %d bit/s", name, link.Bitrate),
			remedy: fmt.Sprintf("bus.bitrate is %d. Change that or, if it is right: %s", bitrate, setUp),
		}),
		unless(link.QueueLength >= shortestQueue, finding{
			subject: "queue", fact: fmt.Sprintf("%s queues %d frames", name, link.QueueLength),
			remedy: fmt.Sprintf("sudo ip link set %s txqueuelen 100", name),
		}),
		unless(link.RestartMs > 0 || mayRestart, restart),
	}
}

// gradeEcho says where the times of the stimulus frames come from, unless it is a sound echo.
func gradeEcho(link socketcan.Link, monitor string) []finding {
	switch {
	case monitor != "":
		return []finding{{grade: good, subject: "frame times", fact: "taken from " + monitor}}
	case link.EchoesEarly():
		return []finding{{warning, "frame times",
			fmt.Sprintf("%s (%s) echoes a frame before it is on the wire, so late frames can go unseen", link.Name, cmp.Or(link.Driver, "slcan or the like")),
			"Wire a second adapter to the same bus, and name it in bus.monitor_interface."}}
	}
	return nil
}
