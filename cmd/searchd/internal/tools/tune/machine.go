package tune

import (
	"context"
	"time"

	"searchd/internal/kernel"
	"searchd/simd"
)

// Machine is the speed of one thread, in gigabytes a second.
type Machine struct {
	// Bandwidth is that of merely reading memory, in the way that Read names.
	Bandwidth  float64  `json:"bandwidth_gb_s"`
	Read       string   `json:"read"`
	Dimensions int      `json:"dimensions"`
	Kernels    []Kernel `json:"kernels"`
}

// A Kernel is the speed at which one level scores float32 vectors.
type Kernel struct {
	Level  string  `json:"level"`
	Active bool    `json:"active"`
	Cache  float64 `json:"cache_gb_s"`
	Memory float64 `json:"memory_gb_s"`
}

const (
	memoryValues = 256 << 20 / 4
	cacheValues  = 128 << 10 / 4
	cacheRepeats = 128
	// Other work can only slow a trial, so the fastest counts.
	trials = 4
)

// MeasureMachine scores vectors of the given dimensions at every kernel level. It
// switches the process's level meanwhile.
func MeasureMachine(ctx context.Context, dimensions int) (Machine, error) {
	active := kernel.Active()
	defer kernel.Use(active)
	levels := kernel.Supported()
	kernel.Use(levels[len(levels)-1])

	scores := make([]float32, memoryValues/dimensions)
	rows := make([]float32, len(scores)*dimensions)
	// Pages that were never written would all be one page of zeros, in the cache.
	for i := range rows {
		rows[i] = float32(i & 255)
	}
	query, cachedRows := rows[:dimensions], max(1, cacheValues/dimensions)
	read, how := kernel.FastestRead(rows)
	m := Machine{Read: how, Dimensions: dimensions, Kernels: make([]Kernel, len(levels))}
	for range trials {
		m.Bandwidth = max(m.Bandwidth, speed(len(rows), 1, read))
		for i, level := range levels {
			if err := ctx.Err(); err != nil {
				return Machine{}, err
			}
			kernel.Use(level)
			k := &m.Kernels[i]
			k.Level, k.Active = level.String(), level == active
			k.Memory = max(k.Memory, speed(len(rows), 1, func() { simd.Dots(scores, query, rows) }))
			k.Cache = max(k.Cache, speed(cachedRows*dimensions, cacheRepeats, func() { simd.Dots(scores[:cachedRows], query, rows[:cachedRows*dimensions]) }))
		}
	}
	return m, nil
}

// speed times a function that reads a number of float32 values, and returns gigabytes a second.
func speed(values, repeats int, f func()) float64 {
	start := time.Now()
	for range repeats {
		f()
	}
	return float64(4*values*repeats) / float64(max(1, time.Since(start).Nanoseconds()))
}
