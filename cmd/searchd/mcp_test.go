package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// assistantCommand gives scripts the SDK's client:
//
//	mcp stdio ARG...   connects to a new searchd mcp
//	mcp http FILE      connects to $URL/mcp with the token in FILE
//	mcp tools          prints the tools
//	mcp TOOL JSON      calls a tool, which must succeed or, negated, fail
func assistantCommand(ts *testscript.TestScript, neg bool, args []string) {
	state := ts.Value(assistantKey{}).(*assistantState)
	var transport mcp.Transport
	switch args[0] {
	case "stdio":
		command := exec.Command("searchd", append([]string{"mcp"}, args[1:]...)...)
		command.Dir, command.Env = ts.MkAbs("."), state.env
		transport = &mcp.CommandTransport{Command: command}
	case "http":
		transport = &mcp.StreamableClientTransport{Endpoint: ts.Getenv("URL") + "/mcp", HTTPClient: &http.Client{Transport: bearer(strings.TrimSpace(ts.ReadFile(args[1])))}}
	case "tools":
		for tool, err := range state.session.Tools(state.ctx, nil) {
			ts.Check(err)
			fmt.Fprintln(ts.Stdout(), tool.Name, "read-only:", tool.Annotations.ReadOnlyHint)
		}
		return
	default:
		result, err := state.session.CallTool(state.ctx, &mcp.CallToolParams{Name: args[0], Arguments: json.RawMessage(strings.Join(args[1:], " "))})
		ts.Check(err)
		text := result.Content[0].(*mcp.TextContent).Text
		fmt.Fprintln(ts.Stdout(), text)
		if result.IsError != neg {
			ts.Fatalf("isError is %v: %s", result.IsError, text)
		}
		return
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(state.ctx, transport, nil)
	if (err != nil) != neg {
		ts.Fatalf("connecting gave the error %v", err)
	}
	if err == nil {
		state.session = session
		ts.Defer(func() { _ = session.Close() }) // The server may have gone first.
	}
}

type assistantKey struct{}

type assistantState struct {
	ctx     context.Context
	env     []string
	session *mcp.ClientSession
}
