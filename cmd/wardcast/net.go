package main

type netCommands struct{}
