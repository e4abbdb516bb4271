package main

type occupancyCommands struct{}
