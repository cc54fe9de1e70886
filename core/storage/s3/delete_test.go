package s3_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"searchd/core/storage/s3"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

func isBulk(r *http.Request) bool { return r.URL.Query().Has("delete") }

func TestDeleteTakesOneRequestForManyKeys(t *testing.T) {
	r := newFixture(t)
	r.fill("a", "b", "c")
	want(t, r.store.Delete(t.Context(), "a", "c", "missing"), nil)
	check.Equal(t, len(r.Requests()), 1)
	check.Equal(t, r.keys(r.direct, "", 10), "b")
}

func TestRefusedBulkDeleteIsDoneKeyByKey(t *testing.T) {
	r := newFixture(t)
	// Only a store that has no such call is not asked again.
	for status, asked := range map[int]int64{400: 2, 403: 2, 405: 1, 501: 1} {
		store, sent := r.Open(t), r.inject(always, isBulk, testbucket.Answer(status, "Refused"))
		for range 2 {
			r.fill("a", "b")
			want(t, store.Delete(t.Context(), "a", "b", "missing"), nil)
			check.Equal(t, r.keys(r.direct, "", 10), "")
		}
		check.Equal(t, sent.Load(), asked)
	}
}

func TestKeyThatABulkDeleteDoesNotReportGoneIsDeletedAlone(t *testing.T) {
	r := newFixture(t)
	for _, report := range []string{
		"<Error><Key>data/b</Key><Code>InternalError</Code></Error>",
		"<Error><Key>data/b</Key><Code>InvalidArgument</Code></Error>", // The client library drops this one.
		"",
	} {
		r.fill("b")
		r.Reset()
		r.inject(1, isBulk, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			fmt.Fprintf(w, "<DeleteResult><Deleted><Key>data/a</Key></Deleted>%s</DeleteResult>", report)
		})
		want(t, r.store.Delete(t.Context(), "a", "b"), nil)
		check.Equal(t, r.keys(r.direct, "", 10), "")
		check.Equal(t, len(r.Requests()), 2)
	}
}

func TestKeyThatCannotBeDeletedIsNamedAndHoldsBackNoOther(t *testing.T) {
	r := newFixture(t)
	r.fill("held", "first", "last")
	keys := []string{"held", "first"}
	for i := range 998 {
		keys = append(keys, fmt.Sprint("missing", i))
	}
	r.SetFault(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		switch {
		case isBulk(request):
			fmt.Fprint(w, "<DeleteResult>")
			for _, key := range keys[2:] {
				fmt.Fprintf(w, "<Deleted><Key>data/%s</Key></Deleted>", key)
			}
			fmt.Fprint(w, "</DeleteResult>")
		case strings.HasSuffix(request.URL.Path, "/held"):
			testbucket.Answer(403, "AccessDenied")(w, request, store)
		default:
			store.ServeHTTP(w, request)
		}
	})
	err := r.store.Delete(t.Context(), append(keys, "last")...) // It falls in a second batch.
	want(t, err, s3.ErrDenied)
	wantMessage(t, err, "data/held")
	check.Equal(t, r.keys(r.direct, "", 10), "held")
}
