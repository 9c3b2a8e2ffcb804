package diverge

// weights is what each clue adds to the logarithm of a claim's odds, in the search for the variable and for the time.
type weights struct{ variable, time clues }

// fitted is the output of BenchmarkFitWeights. Run that again after any change to a clue.
func fitted() *weights {
	return &weights{
		variable: clues{
			effects: 0, effectsJustBefore: -1.3, standingEffects: -0.7, oldEffects: -1.3, laterEffects: -0.5, tripsAtBuildUp: -1.2,
			atLastInput: 0.4, unexplainedAtLast: 1.2, departsNow: 1, departsSoon: 0.8, stillDeparted: 1.8, missesWrite: 1.5,
			takesNewValue: 2.6, takesOddValue: 0, outlasts: 3.1, apartBefore: 0.3, losesRace: 0, losesRaceAtZero: 2,
			writtenAlike: 0.4, brokenCopy: 2.5, leftOver: 1.3, leftOverKept: 0.8, leftOverTurns: 0.7, apartAfter: 1.8,
			carriesOn: 0.5, runsOut: 2.7, notRestarted: 0.7, builtUp: 5.2, unlikeAlone: 0.6, unlikeFar: 0.1,
			moduleDeparts: 1, moduleWritten: 0.5, moduleRaces: 1.1, moduleDepartsFirst: 1.1, restless: -0.5, erratic: -0.5,
			outshone: -0.5, element: -0.4, relatives: -1.2,
		},
		time: clues{
			effects: 0, effectsJustBefore: -1.3, standingEffects: -0.7, oldEffects: -1.4, laterEffects: -0.7, tripsAtBuildUp: -0.8,
			atLastInput: 0.4, unexplainedAtLast: 0.3, departsNow: 0.5, departsSoon: 1.2, stillDeparted: 2.4, missesWrite: 0.1,
			takesNewValue: 1.3, takesOddValue: 0.9, outlasts: 3.4, apartBefore: 0.7, losesRace: 1.2, losesRaceAtZero: 1.1,
			writtenAlike: 0, brokenCopy: 2.7, leftOver: 0.5, leftOverKept: 0, leftOverTurns: 0.1, apartAfter: 1.7,
			carriesOn: 1.6, runsOut: 2.7, notRestarted: 2.4, builtUp: 5.1, unlikeAlone: 1.1, unlikeFar: 1.2,
			moduleDeparts: 0, moduleWritten: 0.2, moduleRaces: 1.2, moduleDepartsFirst: 1.7, restless: -0.5, erratic: -0.5,
			outshone: -0.3, element: -0.5, relatives: -1.1,
		},
	}
}
