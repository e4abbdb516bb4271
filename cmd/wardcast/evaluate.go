package main

type evaluateCommands struct{}
