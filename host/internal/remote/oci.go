package remote

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// openLayer finds the module among the layers of an artifact, by its digest. So it does not
// matter which tool pushed it, or under what media type.
func (m *Module) openLayer(ctx context.Context) (io.ReadCloser, error) {
	repository, err := openRepository(strings.TrimPrefix(m.address, ociPrefix))
	if err != nil {
		return nil, err
	}
	_, content, err := oras.FetchBytes(ctx, repository, repository.Reference.ReferenceOrDefault(), oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, err
	}
	var manifest oci.Manifest
	if json.Unmarshal(content, &manifest) != nil || len(manifest.Layers) == 0 {
		return nil, errors.New("it has no layers: push the .wasm file itself, as oras push does")
	}
	var digests []string
	for _, layer := range manifest.Layers {
		digest := strings.TrimPrefix(layer.Digest.String(), "sha256:")
		if digest == m.digest {
			return repository.Fetch(ctx, layer)
		}
		if layer.Digest.Validate() == nil {
			digests = append(digests, digest)
		}
	}
	return nil, m.mismatch(strings.Join(digests[:min(len(digests), 3)], " and "))
}

// openRepository signs in as docker login and oras login have arranged. Like those tools, it speaks
// plain HTTP to a registry on this machine.
func openRepository(reference string) (*remote.Repository, error) {
	repository, err := remote.NewRepository(reference)
	if err != nil {
		return nil, err
	}
	client := &auth.Client{Client: retry.DefaultClient, Cache: auth.NewCache()}
	// A service may have no home, and a public registry needs no login.
	if logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		client.Credential = credentials.Credential(logins)
	}
	host := (&url.URL{Host: repository.Reference.Registry}).Hostname()
	repository.Client, repository.PlainHTTP = client, host == "localhost" || net.ParseIP(host).IsLoopback()
	return repository, nil
}
