package uds

import (
	"time"

	"edrbench/internal/diag/isotp"
)

// recoveryRun is how many good replies in a row earn one step back towards full speed.
const recoveryRun = 50

// slowFlows are the steps down. The last has one frame in flight, which no adapter can reorder.
var slowFlows = [...]isotp.Flow{
	{BlockSize: 8, STmin: time.Millisecond},
	{BlockSize: 4, STmin: 4 * time.Millisecond},
	{BlockSize: 1, STmin: 10 * time.Millisecond},
}

// pace slows replies down after one broke off. It lasts, so that a poor adapter does not spoil the
// first try of every read.
type pace struct{ step, run int }

func (p *pace) failed() { p.step, p.run = min(p.step+1, len(slowFlows)), 0 }

func (p *pace) succeeded() {
	if p.run++; p.run == recoveryRun {
		p.step, p.run = max(p.step-1, 0), 0
	}
}

func (p *pace) flow(configured isotp.Flow) isotp.Flow {
	if p.step == 0 {
		return configured
	}
	slow := slowFlows[p.step-1]
	slow.STmin = max(slow.STmin, configured.STmin)
	if configured.BlockSize != 0 {
		slow.BlockSize = min(slow.BlockSize, configured.BlockSize)
	}
	return slow
}
