//go:build race

package runtime

// raceSlowdown stretches the time for compiling, which the race detector slows that much.
const raceSlowdown = 20
