// Command instructions counts the instructions that each kernel runs on arm64, and prints a
// table. It builds the command in calls, and reads qemu-user's log of every instruction that
// this executes. A count is not a time: it knows nothing of latencies, pipelines or caches.
//
//	go run -C benchmarks ./instructions
package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// columns are the table's: a level, on a processor that qemu can be.
var columns = []struct{ title, level, cpu string }{
	{"Portable", "portable", "cortex-a72"},
	{"NEON", "neon", "cortex-a72"},
	{"With SDOT", "neon", "max"},
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	folder, err := os.MkdirTemp("", "instructions")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	program := filepath.Join(folder, "calls")
	build := exec.Command("go", "build", "-o", program, "searchd/benchmarks/instructions/calls")
	build.Env, build.Stderr = append(os.Environ(), "GOOS=linux", "GOARCH=arm64"), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("building for arm64: %w", err)
	}

	var names []string
	counts := make([][]int, len(columns))
	header := "| Call |"
	for i, column := range columns {
		if names, counts[i], err = trace(program, column.level, column.cpu); err != nil {
			return fmt.Errorf("%s on %s: %w", column.level, column.cpu, err)
		}
		header += " " + column.title + " |"
	}
	fmt.Printf("%s\n| --- |%s\n", header, strings.Repeat(" ---: |", len(columns)))
	for row, name := range names {
		fmt.Printf("| %s | %d |", name, counts[0][row])
		for _, column := range counts[1:] {
			fmt.Printf(" %d (%.1f×) |", column[row], float64(counts[0][row])/float64(column[row]))
		}
		fmt.Println()
	}
	return nil
}

// trace runs the program, and returns the name and the count of each of its calls.
func trace(program, level, cpu string) (names []string, counts []int, err error) {
	qemu := exec.Command("qemu-aarch64", "-cpu", cpu, "-d", "exec,nochain", program, level)
	// The first two ask for a line of the log for each instruction, before qemu 8.1 and since.
	qemu.Env = append(os.Environ(), "QEMU_SINGLESTEP=1", "QEMU_ONE_INSN_PER_TB=1", "GOGC=off", "GODEBUG=asyncpreemptoff=1")
	var printed strings.Builder
	qemu.Stdout = &printed
	logged, err := qemu.StderrPipe()
	if err != nil {
		return nil, nil, err
	}
	if err := qemu.Start(); err != nil {
		return nil, nil, err
	}
	counts, err = countBetweenMarks(logged)
	if err := errors.Join(err, qemu.Wait()); err != nil {
		return nil, nil, err
	}
	names = strings.Split(strings.TrimSpace(printed.String()), "\n")
	if len(names) != len(counts) {
		return nil, nil, fmt.Errorf("there were %d calls, and qemu's log shows %d", len(names), len(counts))
	}
	return names, counts, nil
}

// countBetweenMarks counts the main thread's instructions from each main.begin to the next
// main.end. A line of the log is "Trace THREAD: ADDRESS [STATE] FUNCTION".
func countBetweenMarks(logged io.Reader) (counts []int, err error) {
	count, lines := 0, bufio.NewScanner(logged)
	for lines.Scan() {
		thread, function, _ := bytes.Cut(lines.Bytes(), []byte("] "))
		switch {
		case !bytes.HasPrefix(thread, []byte("Trace 0:")):
		case string(function) == "main.begin":
			count = 0
		case string(function) == "main.end":
			counts = append(counts, count)
		case !isScheduler(function):
			count++
		}
	}
	return counts, lines.Err()
}

// isScheduler picks out what Go's runtime does when it interrupts a long call. A kernel asks
// the runtime only to copy and clear memory.
func isScheduler(function []byte) bool {
	return bytes.Contains(function, []byte("runtime")) && !bytes.HasPrefix(function, []byte("runtime.mem"))
}
