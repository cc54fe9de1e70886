// Command with runs a command beside one SeaweedFS, which all the tests that it
// runs then share:
//
//	go run ./internal/testkit/testbucket/with go test ./...
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"searchd/internal/testkit/testbucket"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: with COMMAND [ARGUMENT...]")
	}
	weed, err := exec.LookPath("weed")
	if err != nil {
		return err
	}
	server, err := testbucket.Start(weed)
	if err != nil {
		return err
	}
	command := exec.Command(args[0], args[1:]...)
	command.Env = append(os.Environ(), testbucket.EndpointVariable+"="+server.Endpoint)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return errors.Join(command.Run(), server.Stop())
}
