package main

type forecastCommands struct{}
