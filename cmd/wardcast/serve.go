package main

type serveCommands struct{}
