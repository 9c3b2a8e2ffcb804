package diverge

import "slices"

// clue is one reason to believe, or to doubt, that a variable went wrong in a frame.
type clue int

// What happens in all the memory about then.
const (
	// Variables depart from the near runs in this frame or the next.
	effects clue = iota
	// They did so in the frame before.
	effectsJustBefore
	// They did so earlier, and still differ. A difference that has healed was harmless.
	standingEffects
	// They have differed for a while.
	oldEffects
	// The first of them departs only later.
	laterEffects
	// The first of them is a flag that trips as a count reaches a new height.
	tripsAtBuildUp
	// The last input comes in this frame.
	atLastInput
	// It does, and nothing has departed by then.
	unexplainedAtLast

	// The variable departs in this frame, in the next few, or has just done so.
	departsNow
	departsSoon
	stillDeparted
	// It departs by a write that it misses, by a value that no near run has, or by another value than the nearest run writes.
	missesWrite
	takesNewValue
	takesOddValue
	// It stays apart as the variables that departed with it are written back.
	outlasts
	// It differs a little in the frame before the effects.
	apartBefore
	// Its write and a step that every run takes come in another order. The second decides whether it is zero then.
	losesRace
	losesRaceAtZero
	// It is seldom written, but is as the effects begin.
	writtenAlike
	// It is written with what another variable has in the passing runs, though that one has departed.
	brokenCopy
	// An earlier input has moved it from its idle value. The last input then leaves it alone, or it takes a new course.
	leftOver
	leftOverKept
	leftOverTurns
	// It lies beyond all near runs after the last input, by however little.
	apartAfter
	// It is left over, is in use after the last input, and stays apart to the end, as a sum does that is not cleared.
	carriesOn
	// It is a timer that runs through the last input, and ends too soon or too late.
	runsOut
	// The last input does not start it as the first input did.
	notRestarted
	// It begins the rise that ends with a flag that trips.
	builtUp
	// It departs from the runs of the last input alone, or lies well beyond the far runs.
	unlikeAlone
	unlikeFar

	// A variable of its module departs about then, and the variable itself is written too.
	moduleDeparts
	moduleWritten
	// One loses a race from then on.
	moduleRaces
	// One is among the first to depart.
	moduleDepartsFirst
	// It changes before any input, or differs between runs then, and has not clearly left that course.
	restless
	erratic
	// It is left over, but a later departure explains the failure too.
	outshone
	// It is in a long array. relatives is the logarithm of the number of active elements.
	element
	relatives
	clueCount
)

// clues holds how far each clue applies, mostly from 0 to 1, or else what each is worth.
type clues [clueCount]float64

// hasGrounds reports whether any clue is about what the variable itself does.
func (found *clues) hasGrounds() bool { return slices.Max(found[departsNow:moduleDeparts]) > 0 }
