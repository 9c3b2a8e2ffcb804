// Package socketcan is the can.Bus of a Linux CAN interface, on the clock CLOCK_MONOTONIC.
//
// go.einride.tech/can decodes the error frames. Its sockets are not used, because they lack CAN FD,
// timestamps, echoes and filters, and hide their descriptor. Nor is its candevice, which never
// fills in the controller's state, knows no data bitrate or queue length, and cannot restart.
package socketcan
