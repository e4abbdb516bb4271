package main

type ingestCommands struct{}
