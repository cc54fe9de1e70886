package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
)

// startExport returns a response whose body has not been read.
func (c *client) startExport() *http.Response {
	req, err := http.NewRequest("GET", "http://"+c.address+"/v1/s/export", nil)
	check.NoError(c.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := c.http.Do(req)
	check.NoError(c.t, err)
	return resp
}

func TestReadRoutesHaveTheirForms(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.get("source?id=a").fails(404, "not_found")
		s.get("changes").is(`{"sources":[],"next":null,"version":0}`)
		s.get("timeline").is(`{"commits":[]}`)
		s.post("compact", nil).is(`{"exists":false}`)
		s.get("source").invalid("id")
		s.get("changes?after=-1").invalid("after")
		s.get("changes?cursor=x").invalid("cursor")
		s.get("changes?limit=1001").invalid("limit")

		s.put(words("a", "r1", "tea"))
		const line = `{"source":"a","revision":"r1","space":null,"sections":[{"id":"s","chunks":[{"text":"tea"}]}]}`
		s.get("source?id=a").is(line)
		exported := `{"origin":{"language":"english","sources":1},` + line[1:]
		s.get("export").is(exported)
		s.do("POST", "/v1/other/upsert", exported).ok().has("written", "true")
		s.get("changes?after=0").is(`{"sources":[{"source":"a","revision":"r1","at":null,"chunks":1,"version":1}],"next":null,"version":1}`)
		s.get("timeline").ok().has("commits.*.upserts", "[1]")
	})
}

// failingExport exports some sources, or endlessly many, and then fails.
type failingExport struct {
	after int
	ended chan struct{}
}

func (b failingExport) Do(_ context.Context, c ops.Call) error {
	defer close(b.ended)
	sink, _, _ := ops.Export.Match(c)
	for i := 0; i != b.after; i++ {
		if !(*sink)(core.Upsert{Source: "a"}) {
			return nil
		}
	}
	return &core.Error{Code: core.ErrCorrupt, Message: "damaged"}
}

func TestFailedExportNeverLooksWhole(t *testing.T) {
	listen(t, Options{Service: failingExport{after: 0, ended: make(chan struct{})}}).get("export").fails(500, "corrupt")

	resp := listen(t, Options{Service: failingExport{after: 1000, ended: make(chan struct{})}}).startExport()
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	want := strings.Repeat(`{"source":"a"}`+"\n", 1000) + `{"error":"corrupt","message":"damaged"}` + "\n"
	if !errors.Is(err, io.ErrUnexpectedEOF) || string(body) != want {
		t.Errorf("got %d bytes of %d, and %v", len(body), len(want), err)
	}
}

func TestExportIsStreamedAndEndsWhenItsClientLeaves(t *testing.T) {
	endless := failingExport{after: -1, ended: make(chan struct{})}
	resp := listen(t, Options{Service: endless}).startExport()
	_, err := io.CopyN(io.Discard, resp.Body, 100_000)
	check.NoError(t, errors.Join(err, resp.Body.Close()))
	<-endless.ended
}
