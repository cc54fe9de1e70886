package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestRemoteRefusesABadAddressOrToken(t *testing.T) {
	for _, address := range []string{"", "127.0.0.1:8080", "localhost:8080", "ftp://host", "http://", "http://me:secret@host", "http://host?x"} {
		e := failure(client.New(address, token, nil))
		check.Equal(t, []any{e.Code, strings.Contains(e.Message, "secret")}, []any{core.ErrInvalid, false})
	}
	check.Equal(t, failure(client.New("http://host", token+"\n", nil)).Code, core.ErrInvalid)
	check.Equal(t, failure(ops.Status.Call(t.Context(), check.Must(client.New(serve(t), "wrong", nil)), "s", ops.None{})).Code, wire.ErrUnauthorized)
}

func TestRemoteSaysAmbiguousOnlyIfAWriteMayHaveArrived(t *testing.T) {
	for name, c := range map[string]struct {
		answer func(http.ResponseWriter)
		write  core.Code
	}{
		"lost reply":  {func(http.ResponseWriter) { panic(http.ErrAbortHandler) }, core.ErrAmbiguous},
		"bad gateway": {func(w http.ResponseWriter) { http.Error(w, "<html>", http.StatusBadGateway) }, core.ErrAmbiguous},
		"not JSON":    {func(w http.ResponseWriter) { http.Error(w, "<html>", http.StatusOK) }, core.ErrAmbiguous},
		"redirect":    {func(w http.ResponseWriter) { w.Header().Set("Location", "/"); w.WriteHeader(http.StatusFound) }, core.ErrUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				check.Must(io.ReadAll(r.Body))
				check.Equal(t, strings.HasPrefix(r.URL.Path, "/prefix/v1/s/"), true)
				c.answer(w)
			}))
			s := check.Must(client.New(server.URL+"/prefix", token, nil))
			check.Equal(t, failure(ops.Upsert.Call(t.Context(), s, "s", upsert("a"))).Code, c.write)
			check.Equal(t, failure(ops.Status.Call(t.Context(), s, "s", ops.None{})).Code, core.ErrUnavailable)

			server.Close()
			s = check.Must(client.New(server.URL, token, nil))
			check.Equal(t, failure(ops.Upsert.Call(t.Context(), s, "s", upsert("a"))).Reason, "unreachable")
		})
	}
}

func TestRemoteReturnsTheErrorOfAnEndedContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := ops.Status.Call(ctx, check.Must(client.New(serve(t), token, nil)), "s", ops.None{})
	check.Equal(t, errors.Is(err, context.Canceled), true)
}
