package doctor

import (
	"context"
	"fmt"

	"edrbench/internal/diag/uds"
	"edrbench/internal/rig"
	"edrbench/internal/worker"
)

// addressing says which of the addressings of GB 39732 gets an answer, and what to write in the bench file for it.
func (e *examination) addressing(ctx context.Context, r *worker.Tester) {
	const subject = "addressing"
	found := false
	for _, addressing := range uds.Addressings() {
		name := fmt.Sprintf("%s (%v)", addressing.Name, addressing.Request)
		answered, err := r.Rig.TryAddressing(ctx, addressing)
		if err != nil {
			e.report(finding{failure, subject, name + ": " + err.Error(), e.remedy(rig.FaultOf(err).Reason)})
			return
		}
		if len(answered) == 0 {
			e.report(finding{grade: good, subject: subject, fact: name + ": no answer"})
		}
		for _, id := range answered {
			found = true
			e.report(finding{grade: good, subject: subject, fact: fmt.Sprintf("%s: %v answers; use %s", name, id, addressing.Keys(id))})
		}
	}
	if !found {
		e.report(finding{warning, subject, "none of the three addressings of GB 39732 is answered", "Ask the supplier for the ECU's diagnostic ids."})
	}
}
