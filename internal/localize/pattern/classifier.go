package pattern

import (
	"context"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"

	"edrbench/internal/localize/cnn"
)

const (
	// Every fifth run of a function is kept from training, for the paper's split of 4 to 1.
	heldOutEvery = 5
	seed         = 1
	// Training takes stepsPerGroup examples for each kind of frame, within these bounds.
	stepsPerGroup, fewestSteps, mostSteps = 300, 6000, 60_000
	// mostUpdates bounds the updates that one stage is shown, and so its time, where frames are very busy.
	// Above busyFrame updates in a frame the bound is halved, since few such examples are learnt well enough to be skipped.
	mostUpdates, busyFrame = 2_400_000, 250
)

// The stages of the classifier.
const (
	stageApplication = iota
	stageFunction
	stageFrame
	stages
)

// The classes of the first stage.
const (
	infrastructure = iota
	application
)

// Accuracy is the share of the held-out runs' frames that each stage got right.
type Accuracy struct {
	// Application weighs application and infrastructure frames equally, though the latter are far more.
	Application float64 `json:"application"`
	Function    float64 `json:"function"`
	Frame       float64 `json:"frame"`
	// Runs counts the held-out runs, and Frames their application frames.
	Runs   int `json:"held_out_runs"`
	Frames int `json:"held_out_frames"`
}

// classifier recognises sequences in frames.
type classifier struct {
	// featured gives each function's sequences their classes. Those with the same addresses share one.
	featured [][]int
	networks [stages]*cnn.Network
}

// group is the training frames of one kind, as their active updates.
type group struct {
	frames  [][]int
	classes [stages]int
}

// holdOut divides the runs. A function with fewer than five gives up its last, unless that is its only one.
func holdOut(runs []*recording) (training, heldOut []*recording) {
	total, count := map[string]int{}, map[string]int{}
	for _, run := range runs {
		total[run.Function]++
	}
	for _, run := range runs {
		count[run.Function]++
		if n := count[run.Function]; n > 1 && n%min(heldOutEvery, total[run.Function]) == 0 {
			heldOut = append(heldOut, run)
		} else {
			training = append(training, run)
		}
	}
	return training, heldOut
}

func train(ctx context.Context, patterns []Pattern, runs []*recording, frameSize int, progress func(done float64)) (*classifier, error) {
	c := &classifier{featured: make([][]int, len(patterns))}
	classes := map[string]int{}
	for function, pattern := range patterns {
		for _, sequence := range pattern.Sequences {
			key := fmt.Sprint(sequence.Offsets)
			if _, known := classes[key]; !known {
				classes[key] = len(classes)
			}
			c.featured[function] = append(c.featured[function], classes[key])
		}
	}
	examples := c.gather(runs)
	if len(examples.shown) == 0 {
		return nil, errNoPatterns
	}
	for stage, count := range [stages]int{2, len(patterns), len(classes)} {
		progress(float64(stage) / stages)
		random := rand.New(rand.NewPCG(seed, uint64(stage)))
		network, err := cnn.New(frameSize, count, random)
		if err != nil {
			return nil, err
		}
		c.networks[stage] = network
		if count == 1 {
			// There is nothing to learn.
			continue
		}
		if err := network.Train(ctx, examples.steps(), func() ([]int, int) { return examples.draw(stage, random) }); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// examples is the training runs' frames.
type examples struct {
	// shown has a group for each sequence, and idle one for each size of the updates in frames that show none.
	shown, idle []*group
	backgrounds [][]int
	updates     int
}

func (c *classifier) gather(runs []*recording) *examples {
	e := &examples{}
	groups := map[Step]*group{}
	for _, run := range runs {
		e.backgrounds = append(e.backgrounds, run.background[1:]...)
		for frame, active := range run.active {
			e.updates += len(active) + len(run.background[frame])
			step, labelled := run.labels[frame]
			if !labelled {
				step = Step{-1, bits.Len(uint(len(active)))}
			}
			if groups[step] == nil {
				groups[step] = &group{}
				if labelled {
					groups[step].classes = [stages]int{application, step.Function, c.featured[step.Function][step.Sequence]}
					e.shown = append(e.shown, groups[step])
				} else {
					e.idle = append(e.idle, groups[step])
				}
			}
			groups[step].frames = append(groups[step].frames, active)
		}
	}
	return e
}

func (e *examples) steps() int {
	perFrame := 1 + e.updates/len(e.backgrounds)
	affordable := mostUpdates / perFrame
	if perFrame > busyFrame {
		affordable /= 2
	}
	return min(max(stepsPerGroup*len(e.shown), fewestSteps), mostSteps, affordable)
}

// draw picks each kind of frame equally often, and lays it over the background of any frame: a few runs
// would otherwise be told apart by where their counters and ring buffers happened to stand. Half of
// the sequences also get what goes on between sequences, such as another function's timer.
func (e *examples) draw(stage int, random *rand.Rand) (updated []int, class int) {
	groups := e.shown
	if stage == stageApplication && random.IntN(2) == infrastructure {
		groups = e.idle
	}
	g := groups[random.IntN(len(groups))]
	updated = slices.Concat(g.frames[random.IntN(len(g.frames))], e.backgrounds[random.IntN(len(e.backgrounds))])
	if other := e.idle[random.IntN(len(e.idle))]; g.classes[stageApplication] == application && random.IntN(2) == 0 {
		updated = append(updated, other.frames[random.IntN(len(other.frames))]...)
	}
	slices.Sort(updated)
	return slices.Compact(updated), g.classes[stage]
}

// recognise passes a frame through the stages. It is dropped if its function has no such sequence.
func (c *classifier) recognise(updated []int) (Step, bool) {
	if c.networks[stageApplication].Classify(updated) == infrastructure {
		return Step{}, false
	}
	function := c.networks[stageFunction].Classify(updated)
	sequence := slices.Index(c.featured[function], c.networks[stageFrame].Classify(updated))
	return Step{function, sequence}, sequence >= 0
}

// measure tries each stage on its own. Any function that has the frame's very sequence counts as right.
func (c *classifier) measure(runs []*recording) *Accuracy {
	var right [stages]float64
	var shown, idle, idleRight float64
	for _, run := range runs {
		for frame := 1; frame < len(run.active); frame++ {
			updated := slices.Concat(run.active[frame], run.background[frame])
			slices.Sort(updated)
			first := c.networks[stageApplication].Classify(updated)
			step, labelled := run.labels[frame]
			if !labelled {
				idle++
				if first == infrastructure {
					idleRight++
				}
				continue
			}
			shown++
			class := c.featured[step.Function][step.Sequence]
			for stage, correct := range [stages]bool{
				first == application,
				slices.Contains(c.featured[c.networks[stageFunction].Classify(updated)], class),
				c.networks[stageFrame].Classify(updated) == class,
			} {
				if correct {
					right[stage]++
				}
			}
		}
	}
	if shown == 0 || idle == 0 {
		return nil
	}
	return &Accuracy{
		Application: (right[stageApplication]/shown + idleRight/idle) / 2,
		Function:    right[stageFunction] / shown, Frame: right[stageFrame] / shown,
		Runs: len(runs), Frames: int(shown),
	}
}
