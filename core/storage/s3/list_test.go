package s3_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

// page answers a listing with the keys, and with a token unless it is the last.
func page(w http.ResponseWriter, token string, keys ...string) {
	fmt.Fprintf(w, "<ListBucketResult><IsTruncated>%t</IsTruncated><NextContinuationToken>%s</NextContinuationToken>", token != "", token)
	for _, key := range keys {
		fmt.Fprintf(w, "<Contents><Key>%s%s</Key><Size>1</Size></Contents>", testbucket.Prefix, key)
	}
	fmt.Fprint(w, "</ListBucketResult>")
}

// The proxy cannot shorten the server's pages, as the query is signed. So it
// makes up the first ones, and SeaweedFS takes a key for the last one's token.
func TestListFollowsShortAndEmptyPages(t *testing.T) {
	r := newFixture(t)
	r.fill("a", "b", "c", "d")
	r.SetFault(func(w http.ResponseWriter, request *http.Request, store http.Handler) {
		switch request.URL.Query().Get("continuation-token") {
		case "":
			page(w, "1")
		case "1":
			page(w, "2", "a")
		case "2":
			page(w, "3")
		case "3":
			page(w, testbucket.Prefix+"b", "b")
		default:
			store.ServeHTTP(w, request)
		}
	})
	check.Equal(t, r.keys(r.store, "", 10), "a b c d")
	check.Equal(t, r.keys(r.store, "", 3), "a b c")
	r.Reset()
	check.Equal(t, r.keys(r.store, "", 1), "a")
	check.Equal(t, len(r.Requests()), 2)
}

func TestListGoesOnAfterTheLastKeyOfAFailedListing(t *testing.T) {
	r := newFixture(t)
	r.fill("a", "b", "c", "d")
	var sent atomic.Int64
	r.inject(2, anything, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if sent.Add(1) == 1 {
			page(w, "1", "a", "b")
		} else {
			fmt.Fprint(w, "<ListBucketResult><Contents><Key>data/c</Key></Contents>") // Cut short.
		}
	})
	check.Equal(t, r.keys(r.store, "", 10), "a b c d")
}

func TestListLeavesOutTheFoldersOfAConsole(t *testing.T) {
	r := newFixture(t)
	r.fill("a/b")
	_, err := r.Client.PutObject(t.Context(), r.Name, testbucket.Prefix+"c/", strings.NewReader(""), 0, "", "", minio.PutObjectOptions{DisableContentSha256: true})
	want(t, err, nil)
	check.Equal(t, r.keys(r.store, "", 10), "a/b")
}

func TestListAfterAFoldersNameIncludesTheFolder(t *testing.T) {
	r := newFixture(t)
	r.fill("roots/a!/1", "roots/b!/1", "roots/b!/2", "roots/c!/1")
	check.Equal(t, r.keys(r.store, "roots/b!", 2), "roots/b!/1 roots/b!/2")
	check.Equal(t, r.keys(r.store, "roots/b!/1", 2), "roots/b!/2 roots/c!/1")
	check.Equal(t, len(r.Requests()), 2)
}
