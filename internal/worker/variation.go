package worker

// purpose separates the variations of the trials of one job.
type purpose int

const (
	forSearch purpose = iota
	forRerun
	forControl
	// forOpening is the control trial of a start or resume, which an uninterrupted campaign does not run.
	forOpening
	purposes
)

// A lost record cannot be noticed if the ECU still holds that of a similar drive. The rig maps variations to drives by
// the golden ratio, so those that differ by a Fibonacci number from 13 up are similar. These numbers keep a trial that
// may lose its record away from the drives of the jobs and control trials just before it. Each purpose has a remainder
// of its own by 4, and a failure and its two reruns have different remainders by 3, which some conformance tests use.
var offsets = [purposes]uint64{forSearch: 0, forRerun: 97, forControl: 18, forOpening: 3}

const attemptStride = 136

// begin moves on to another job. Alone, a rig takes the drive from the job's id, so that a resume plays the same.
// In a fleet its ids are far apart by chance, so it counts its own jobs.
func (s *session) begin(job int) {
	s.job, s.controls = job, 0
	if s.turn++; s.terms.Rig == "" {
		s.turn = job
	}
}

// variation selects a trial's pre-crash drive.
func (s *session) variation(why purpose, attempt int) uint64 {
	return s.terms.FirstVariation + uint64(s.turn*int(purposes)+attempt*attemptStride) + offsets[why]
}
