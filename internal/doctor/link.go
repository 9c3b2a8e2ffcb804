package doctor

import (
	"fmt"
	"strings"

	"edrbench/internal/can/socketcan"
)

// shortestQueue is the kernel's default, which the bench is known to work with.
const shortestQueue = 10

func (e *examination) link(name string) []finding {
	link, err := socketcan.Inspect(name)
	if err == nil {
		return gradeLink(link, e.Config.Bus.Bitrate, name == e.Config.Bus.Interface)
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
func gradeLink(link socketcan.Link, bitrate int, stimulus bool) []finding {
	name := link.Name
	setUp := fmt.Sprintf("sudo ip link set %[1]s down && sudo ip link set %[1]s up type can bitrate %[2]d restart-ms 100", name, bitrate)
	if link.Virtual {
		setUp = fmt.Sprintf("sudo ip link set %s up", name)
	}
	switch {
	case !link.Up:
		return []finding{{failure, "link", name + " is down", setUp}}
	case link.State == socketcan.StateBusOff:
		return []finding{{failure, "link", name + " is bus-off", "Check the bitrate, the wiring and the two 120 Ω terminators. Then: " + setUp}}
	case link.Virtual:
		return []finding{{grade: good, subject: "link", fact: name + " is up, and virtual"}}
	}
	unless := func(sound bool, f finding) finding {
		if f.grade = warning; sound {
			f.grade = good
		}
		return f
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
		unless(link.RestartMs > 0, finding{
			subject: "restart", fact: fmt.Sprintf("%s has restart-ms %d", name, link.RestartMs),
			remedy: "After bus-off it stays off, unless edrbench has CAP_NET_ADMIN. Better: " + setUp,
		}),
	}
}
