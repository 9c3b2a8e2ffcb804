// Command edrbench hunts for timing faults in an Event Data Recorder over CAN.
package main

import "edrbench/internal/cli"

func main() { cli.Main() }
