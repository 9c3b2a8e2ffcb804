package trial

import "slices"

// Verdict is the outcome of one trial.
type Verdict string

// Pass and Fail speak of the ECU. The others speak of the rig and never reach the search.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	Error        Verdict = "error"
)

// Decisive reports whether the verdict says something about the ECU.
func (v Verdict) Decisive() bool { return v == Pass || v == Fail }

// Reason says why a trial got its verdict. The codes are stored, exported and used as metric labels.
type Reason string

// Reasons for Pass.
const (
	ReasonOK     Reason = "ok"
	ReasonMerged Reason = "merged"
)

// Reasons for Fail.
const (
	ReasonNoRecord   Reason = "no_record"
	ReasonIncomplete Reason = "incomplete_record"
	ReasonTimeZero   Reason = "time_zero"
	ReasonDeltaV     Reason = "delta_v"
	ReasonPreCrash   Reason = "pre_crash"
	ReasonHang       Reason = "ecu_hang"
	// ReasonAcceleration marks a wrong acceleration series or clipping flag.
	ReasonAcceleration Reason = "acceleration"
	// A conformance test of the topic with the same name failed.
	ReasonCounters   Reason = "counters"
	ReasonMultiEvent Reason = "multi_event"
	ReasonOverwrite  Reason = "overwrite"
	ReasonPowerLoss  Reason = "power_loss"
	ReasonLocking    Reason = "locking"
	ReasonFormat     Reason = "format"
	// ReasonCondition marks a record that misses one of the user's pass conditions.
	ReasonCondition Reason = "condition"
	// The DSSAD's log lacks an occurrence, has one too many, or has a wrong reason, order or time.
	ReasonLogMissing Reason = "dssad_missing"
	ReasonLogExtra   Reason = "dssad_extra"
	ReasonLogReason  Reason = "dssad_reason"
	ReasonLogOrder   Reason = "dssad_order"
	ReasonLogTime    Reason = "dssad_time"
	// ReasonReported marks a failure that a person entered.
	ReasonReported Reason = "reported"
)

// Reasons for Inconclusive.
const (
	ReasonLateFrames    Reason = "late_frames"
	ReasonStimulusLevel Reason = "stimulus_level"
	// ReasonNotRead marks a crash after which the store was not read, or was read too early.
	ReasonNotRead Reason = "not_read"
	// ReasonLookAlike marks a record that cannot be told from an old one.
	ReasonLookAlike Reason = "look_alike"
	// ReasonNoWitness marks a failure in a log that no later pass bears out.
	ReasonNoWitness Reason = "no_witness"
	// ReasonLogGap marks a failure that frames missing from a log may explain.
	ReasonLogGap Reason = "log_gap"
	// ReasonShortLeadIn marks pre-crash data that are wrong only where the ECU may have been busy with the trial before.
	ReasonShortLeadIn Reason = "short_lead_in"
)

// Reasons for Error.
const (
	ReasonBusOff        Reason = "bus_off"
	ReasonErrorPassive  Reason = "error_passive"
	ReasonNoAck         Reason = "no_ack"
	ReasonQueueFull     Reason = "tx_queue_full"
	ReasonLinkDown      Reason = "link_down"
	ReasonOverflow      Reason = "rx_overflow"
	ReasonClockStep     Reason = "clock_step"
	ReasonFramesLost    Reason = "frames_lost"
	ReasonForeignSender Reason = "foreign_sender"
	ReasonSilent        Reason = "ecu_silent"
	ReasonDiagnostics   Reason = "diagnostics"
	ReasonStoreFull     Reason = "store_full"
	ReasonLocked        Reason = "record_locked"
	// ReasonNoModel marks an ECU that could not be characterised, or that contradicts the bench file.
	ReasonNoModel       Reason = "no_model"
	ReasonControlFailed Reason = "control_failed"
	// ReasonReadoutCommand marks the failure of a user's program while the records were read.
	ReasonReadoutCommand Reason = "readout_command"
	// ReasonRigCommand marks the failure of the outside rig that plays the acceleration, or of its program.
	ReasonRigCommand Reason = "rig_command"
)

// Reasons lists the reason codes that go with the verdict.
func (v Verdict) Reasons() []Reason {
	switch v {
	case Pass:
		return []Reason{ReasonOK, ReasonMerged}
	case Fail:
		return []Reason{
			ReasonNoRecord, ReasonIncomplete, ReasonTimeZero, ReasonDeltaV, ReasonPreCrash, ReasonHang, ReasonReported,
			ReasonCondition, ReasonLogMissing, ReasonLogExtra, ReasonLogReason, ReasonLogOrder, ReasonLogTime,
			ReasonAcceleration, ReasonCounters, ReasonMultiEvent, ReasonOverwrite, ReasonPowerLoss, ReasonLocking, ReasonFormat,
		}
	case Inconclusive:
		return []Reason{ReasonLateFrames, ReasonStimulusLevel, ReasonNotRead, ReasonLookAlike, ReasonShortLeadIn, ReasonNoWitness, ReasonLogGap}
	case Error:
		return []Reason{
			ReasonBusOff, ReasonErrorPassive, ReasonNoAck, ReasonQueueFull, ReasonLinkDown, ReasonOverflow,
			ReasonClockStep, ReasonFramesLost, ReasonForeignSender, ReasonSilent, ReasonDiagnostics,
			ReasonStoreFull, ReasonLocked, ReasonNoModel, ReasonControlFailed, ReasonReadoutCommand, ReasonRigCommand,
		}
	}
	return nil
}

// Verdict is the verdict that the reason goes with.
func (r Reason) Verdict() Verdict {
	for _, verdict := range []Verdict{Pass, Fail, Inconclusive} {
		if slices.Contains(verdict.Reasons(), r) {
			return verdict
		}
	}
	return Error
}

// NeedsPerson reports whether the rig must stop at once, since more trials would spend the ECU or show nothing new.
func (r Reason) NeedsPerson() bool { return r == ReasonLocked || r == ReasonNoModel }

// Source says where an entry of the archive came from.
type Source string

// A tuple was run on the rig, entered by hand as a failure, or passed and was later marked as failed by hand.
const (
	SourceRig      Source = "hil"
	SourceManual   Source = "manual"
	SourceOverride Source = "override"
)

// Outcome is one entry of the archive: what the search is told about a point.
type Outcome struct {
	Point   Point   `json:"point"`
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason"`
	Source  Source  `json:"source"`
	// Feedback is nil unless the scenario asks for it.
	Feedback *Feedback `json:"feedback,omitempty"`
}

// Failed reports whether the point is a known failure.
func (o Outcome) Failed() bool { return o.Verdict == Fail }
