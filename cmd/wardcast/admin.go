package main

type adminCommands struct{}
