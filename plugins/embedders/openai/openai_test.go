package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"searchd/core"
	"searchd/host"
	"searchd/internal/testkit/check"
)

const testKey = "sk-test-4f9a1c77"

func declare(address string, options map[string]string) host.Plugin {
	options["url"] = address + "/v1"
	return host.Plugin{
		Module: "builtin:openai", Options: options,
		AllowHosts: []string{strings.TrimPrefix(address, "http://")}, Secrets: map[string]string{"api_key": testKey},
	}
}

func embedders(t *testing.T, opts host.Options) func(name string) core.Embedder {
	h, err := host.New(opts)
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, h.Close()) })
	return func(name string) core.Embedder {
		e, err := h.Embedder(name)
		check.NoError(t, err)
		return e
	}
}

// lengths answers each input with the vector (its length, 1), last input first.
func lengths(w http.ResponseWriter, inputs []string) {
	var items []string
	for i, input := range slices.Backward(inputs) {
		items = append(items, fmt.Sprintf(`{"index": %d, "embedding": [%d, 1.0e0]}`, i, len(input)))
	}
	fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(items, ","))
}

func TestAgainstAnEndpointThatMisbehaves(t *testing.T) {
	var answer func(w http.ResponseWriter, inputs []string)
	var requests [][]string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Model string
			Input []string
		}
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || body.Model != "m" ||
			r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer "+testKey {
			t.Errorf("a bad request: %v, %v, %v", r, body, err)
		}
		requests = append(requests, body.Input)
		answer(w, body.Input)
	}))
	defer server.Close()
	var log bytes.Buffer
	e := embedders(t, host.Options{
		CacheDir: compiled,
		Plugins:  map[string]host.Plugin{"remote": declare(server.URL, map[string]string{"model": "m", "batch_size": "3", "query_prefix": "q: "})},
		Logger:   slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})("remote")
	embed := func(t *testing.T, queries bool, texts ...string) (sizes []int, err error) {
		requests = nil
		vectors, err := e.Embed(t.Context(), core.Texts{Queries: queries, Items: texts})
		for _, v := range vectors {
			sizes = append(sizes, int(math.Round(float64(v[0]/v[1]))))
		}
		return sizes, err
	}
	want := func(t *testing.T, texts []string, sizes ...int) {
		t.Helper()
		if got, err := embed(t, false, texts...); err != nil || !slices.Equal(got, sizes) {
			t.Fatalf("got %v, %v; want %v", got, err, sizes)
		}
	}

	t.Run("DimensionsAreLearnt", func(t *testing.T) {
		answer = lengths
		if m, err := e.Describe(t.Context()); err != nil || m.Space.Model != "m" || m.Space.Dimensions != 2 || !m.Remote {
			t.Fatalf("got %+v, %v", m, err)
		}
	})
	t.Run("TextsGoInBatchesAndComeBackByIndex", func(t *testing.T) {
		answer = lengths
		want(t, []string{"ab", "\"\\\n\x00é", "", "abcd", "abc"}, 2, 6, 1, 4, 3)
		if len(requests) != 2 || len(requests[0]) != 3 {
			t.Errorf("the requests were %q", requests)
		}
		if _, err := embed(t, true, "ab"); err != nil || requests[0][0] != "q: ab" {
			t.Errorf("a query was sent as %q, %v", requests, err)
		}
	})
	t.Run("OnlyTheTextThatIsTooLongIsCut", func(t *testing.T) {
		answer = func(w http.ResponseWriter, inputs []string) {
			if slices.ContainsFunc(inputs, func(s string) bool { return len(s) > 100 }) {
				http.Error(w, `{"error": {"message": "over the maximum context length"}}`, http.StatusBadRequest)
				return
			}
			lengths(w, inputs)
		}
		want(t, []string{strings.Repeat("a", 100), strings.Repeat("a", 120), "ab"}, 100, 90, 2)
	})
	t.Run("RetryAfterIsWaitedFor", func(t *testing.T) {
		var times []time.Time
		answer = func(w http.ResponseWriter, inputs []string) {
			times = append(times, time.Now())
			switch len(times) {
			case 1:
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
			case 2:
				panic(http.ErrAbortHandler)
			default:
				lengths(w, inputs)
			}
		}
		want(t, []string{"ab"}, 2)
		if waited := times[1].Sub(times[0]); waited < time.Second {
			t.Errorf("it tried again after %v", waited)
		}
	})

	const one = `{"index": 0, "embedding": [1, 2]}`
	for _, c := range []struct {
		name, body, retryAfter string
		status                 int
		code                   error
		phrase                 string
	}{
		{name: "TooFewVectors", body: `{"data": [` + one + `]}`, phrase: "1 vectors for 2 texts"},
		{name: "ARepeatedIndex", body: `{"data": [` + one + `,` + one + `]}`, phrase: "repeated"},
		{name: "NoIndex", body: `{"data": [` + one + `, {"embedding": [1, 2]}]}`, phrase: "index is missing"},
		{name: "AWrongLength", body: `{"data": [` + one + `, {"index": 1, "embedding": [1, 2, 3]}]}`, phrase: "3 dimensions, not 2"},
		{name: "ANull", body: `{"data": [` + one + `, {"index": 1, "embedding": [1, null]}]}`, phrase: "finite"},
		{name: "APage", body: `<html>` + testKey, phrase: "ends in /v1"},
		{name: "AWrongKey", status: 401, body: `{"error": "bad key sk-test-4f**"}`, code: core.ErrEmbedderUnavailable, phrase: "api_key"},
		{name: "AnEchoedKey", status: 404, body: `{"error": "no m for \u0073` + testKey[1:] + `"}`, code: core.ErrEmbedderUnavailable, phrase: "no m for [api_key]"},
		{name: "ALongWait", status: 429, retryAfter: "3600", code: core.ErrEmbedderUnavailable, phrase: "try again in 1h"},
	} {
		t.Run(c.name+"FailsAtOnceWithoutTheKey", func(t *testing.T) {
			answer = func(w http.ResponseWriter, _ []string) {
				w.Header().Set("Retry-After", c.retryAfter)
				http.Error(w, c.body, cmp.Or(c.status, http.StatusOK))
			}
			_, err := embed(t, false, "a", "b")
			if !errors.Is(err, cmp.Or[error](c.code, core.ErrPluginFailed)) || !strings.Contains(err.Error(), c.phrase) || len(requests) != 1 {
				t.Fatalf("got %v after %d requests, want %q after one", err, len(requests), c.phrase)
			}
			if shown := err.Error() + log.String(); strings.Contains(shown, testKey[:9]) {
				t.Errorf("the key is in %q", shown)
			}
		})
	}
}

func FuzzParsedVectorsAreWholeAndFinite(f *testing.F) {
	f.Add(`{"data": [{"index": 1, "embedding": [1, 2]}, {"index": 0, "embedding": [3, 4e2]}]}`)
	f.Add(`{"data": [{"index": 1, "embedding": [1, 2]}, {"index": 0, "embedding": [3, 4e39]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		vectors, _ := parseVectors(body, 2, 0)
		for _, v := range vectors {
			if len(v) == 0 || len(v) != len(vectors[0]) || slices.ContainsFunc(v, func(x float32) bool { return math.IsNaN(float64(x * 0)) }) {
				t.Fatalf("it accepted %v", vectors)
			}
		}
	})
}

func FuzzACutTextFillsItsLimit(f *testing.F) {
	f.Add("Internationalisation, 北京 42 times", uint8(6))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		cut := cutTokens(text, int(limit))
		if leastTokens(cut) != min(int(limit), leastTokens(text)) || utf8.ValidString(text) && !utf8.ValidString(cut) {
			t.Fatalf("%q was cut to %q for %d tokens", text, cut, limit)
		}
	})
}
