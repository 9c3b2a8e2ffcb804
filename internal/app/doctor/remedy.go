package doctor

import (
	"fmt"

	"edrbench/internal/app"
	"edrbench/internal/trial"
)

const remedyNoAck = "Check that the ECU has power, that both ends use one bitrate, and the wiring with its two 120 Ω terminators."

// remedy names the likeliest causes of a reason on a bench that is being set up.
func (e *examination) remedy(reason trial.Reason) string {
	if e.Stimulus.Wiring.Outside != nil && reason == trial.ReasonStimulusLevel {
		return "Check that the rig plays each row at its time, and injection.rig.marks and uncertainty. X is negative in a frontal crash."
	}
	switch diagnostics := e.Config.Diagnostics; reason {
	case trial.ReasonNoRecord:
		return "The ECU did not take the pulse for a crash. Check injection (signal, unit, counter and checksum), what the ECU needs " +
			"from the restbus (ignition on), the layout's dids, and that its store is not full or locked (steps.erase)."
	case trial.ReasonStoreFull, trial.ReasonLocked:
		return "Ask the supplier how this ECU's records are erased, and put that into steps.erase."
	case trial.ReasonIncomplete:
		return "Check the layout's size, its field `complete` and complete_value, or raise ecu.write_timeout."
	case trial.ReasonTimeZero:
		return "Check ecu.algorithm. If time zero is about 20 ms off, set ecu.time_zero to the other of window_start and threshold_reached."
	case trial.ReasonDeltaV:
		return "Check byte, scale and offset of the delta-V fields in the layout, and unit and invert of injection.acceleration."
	case trial.ReasonPreCrash:
		return "Check that field in the layout (byte, byte_order, scale, first, interval), and its signal's factor, recorded, counter and checksum."
	case trial.ReasonLateFrames, trial.ReasonStimulusLevel:
		return "Take other load off this machine and the bus, or raise stimulus.timing_tolerance."
	case trial.ReasonSilent:
		return fmt.Sprintf("Check that the ECU is awake, that it takes requests on %v and answers on %v, and its addressing (diagnostics). "+
			"--find-addressing tries the standard ones.",
			diagnostics.RequestCANID(), diagnostics.ResponseCANID())
	case trial.ReasonDiagnostics:
		return "Check diagnostics.session and diagnostics.security. If that refusal means an empty slot, add it to ecu.empty_slot_nrcs."
	case trial.ReasonOverflow, trial.ReasonClockStep:
		return "That was this machine, and may not happen again. Run the doctor once more."
	case trial.ReasonReadoutCommand:
		return "Run that command by hand. It must exit with 0, and readout.command must print one record and nothing else."
	case trial.ReasonRigCommand:
		return "The program of injection.rig.command must play the waveform, mark its moment once, and exit with 0 within injection.rig.timeout."
	default:
		if e.Config.Bus.Kind == app.BusProcess {
			return "Mend the program of bus.command. Its standard error is in the log above."
		}
		return remedyNoAck
	}
}
