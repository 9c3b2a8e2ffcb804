// Package bustest holds the contract suite that every can.Bus passes, and helpers for tests on a kernel with CAN.
package bustest
