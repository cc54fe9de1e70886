module searchd/benchmarks

go 1.26.0

require (
	github.com/blevesearch/snowballstem v0.9.0
	github.com/go-json-experiment/json v1.27.2
	github.com/valyala/fasthttp v1.81.0
	golang.org/x/sync v0.25.0
)

require (
	github.com/git-pkgs/gitignore v1.4.0 // indirect
	github.com/opencontainers/go-digest v1.0.0 // indirect
	github.com/opencontainers/image-spec v1.1.1 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	oras.land/oras-go/v2 v2.7.0 // indirect
)

require (
	github.com/RoaringBitmap/roaring/v2 v2.33.3 // indirect
	github.com/clipperhouse/uax29/v2 v2.7.0 // indirect
	github.com/klauspost/compress v1.21.0 // indirect
	github.com/tetratelabs/wazero v1.12.0 // indirect
	github.com/viterin/vek v0.4.3 // indirect
	golang.org/x/net v0.65.0
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

require (
	github.com/bits-and-blooms/bitset v1.24.4 // indirect
	github.com/chewxy/math32 v1.10.1 // indirect
	github.com/molecule-man/go-brrr v1.3.1 // indirect
	github.com/mschoch/smat v0.2.0 // indirect
	github.com/valyala/bytebufferpool v1.0.0 // indirect
	github.com/viterin/partial v1.1.0 // indirect
	golang.org/x/exp v0.0.0-20230817173708-d852ddb80c63 // indirect
	searchd v0.0.0
)

replace searchd => ../
