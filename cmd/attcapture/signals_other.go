//go:build !linux

package main

import "os"

// Only Linux gets as far as starting a program.

func catchSignals(string) chan os.Signal                                       { return nil }
func forwardSignals(chan os.Signal, *os.Process, string, func()) (stop func()) { return func() {} }
func exitStatus(state *os.ProcessState) (int, os.Signal)                       { return state.ExitCode(), nil }
func dieOf(os.Signal)                                                          {}
