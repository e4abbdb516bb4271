package stream

import (
	"context"
	"fmt"
)

// dealtTo returns the process whose turn is the nth, when things are dealt round some processes.
func dealtTo(n int, processes []string) string {
	if len(processes) == 0 {
		return "nobody"
	}
	return processes[n%len(processes)]
}

// leaderOf returns the oldest process.
func leaderOf(living []string) string { return dealtTo(0, living) }

// ownerOf deals the partitions round the living processes. The oldest comes last, as it also leads.
func ownerOf(p partition, living []string) string { return dealtTo(int(p)+1, living) }

// duties are the jobs of the pipeline, by who runs them.
type duties struct {
	member, leader map[string]job // by name: those of every living process, and of the oldest
	partitions     int
	// A partition's owner runs its worker and its lanes, and stores its outputs.
	work    func(context.Context, partition) error
	route   func(context.Context, lane) error
	project func(context.Context, []partition) error
	// privateStore has each process store the outputs of every partition.
	privateStore bool
}

// of returns the duties of one of the living processes.
func (d *duties) of(process string, living []string) map[string]duty {
	dealt := map[string]duty{}
	for name, run := range d.member {
		dealt[name] = duty{run: run}
	}
	if leaderOf(living) == process {
		for name, run := range d.leader {
			dealt[name] = duty{run: run}
		}
	}
	var stored []partition
	for _, p := range allPartitions(d.partitions) {
		owned := ownerOf(p, living) == process
		if owned {
			dealt["partition "+p.String()] = duty{run: func(ctx context.Context) error { return d.work(ctx, p) }}
		}
		if owned || d.privateStore {
			stored = append(stored, p)
		}
	}
	for _, l := range allLanes(d.partitions) {
		if ownerOf(l.partition, living) == process {
			dealt["router"+l.suffix] = duty{run: func(ctx context.Context) error { return d.route(ctx, l) }}
		}
	}
	if stored != nil {
		dealt["projector"] = duty{run: func(ctx context.Context) error { return d.project(ctx, stored) }, terms: fmt.Sprint(stored)}
	}
	return dealt
}
