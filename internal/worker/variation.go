package worker

// purpose separates the variations of the trials of one job.
type purpose uint64

const (
	forSearch purpose = iota
	forRerun
	forControl
	// forOpening is the control trial of a start or resume, which an uninterrupted campaign does not run.
	forOpening
	purposes
)

// attemptStride gives a repeated trial the variation of the job that is this much later. No ECU keeps
// so many records. With this number, two trials in a row never differ by a large Fibonacci number,
// which the rig's golden-ratio sequence would map to nearly the same drive.
const attemptStride = 51

// variation selects a trial's pre-crash drive. Trials close together get different, nearby values,
// which the rig maps to very different drives.
func (s *session) variation(why purpose, attempt int) uint64 {
	return s.terms.FirstVariation + uint64(s.job+attempt*attemptStride)*uint64(purposes) + uint64(why)
}
