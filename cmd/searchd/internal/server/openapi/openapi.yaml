# The source of /openapi.json. Anchors and merge keys are expanded when it is served.
openapi: 3.1.0
info:
  title: searchd
  version: "1"
  license: {name: Apache-2.0, identifier: Apache-2.0}
  description: >-
    Hybrid search. A scope is an independent index. It holds sources (documents), which have sections, which have chunks.
    A search returns sections, each ranked by its best chunk. Lengths are limited in UTF-8 bytes, so a string within its
    maxLength may still be too long. Answers may gain keys: ignore those you do not know.
servers: [{url: /}]
security: [{bearer: []}]
tags: [{name: Searching}, {name: Writing}, {name: Reading}, {name: Scopes}, {name: Refs}, {name: Upkeep}, {name: Server}, {name: Page}]

paths:
  /v1/{scope}/search:
    parameters: &scoped
      - &scope {$ref: "#/components/parameters/scope"}
      - &ref {$ref: "#/components/parameters/ref"}
    post:
      operationId: search
      tags: [Searching]
      summary: Find sections
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Query"}
            example: {q: steep tea, limit: 5, filter: {lang: en}, facets: [lang], count: true, include: [text, fields, highlights, scores, explain]}
      responses:
        "200":
          description: The hits, best first. A missing scope has none.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Answer"}
              example:
                results:
                  - &hit {rank: 1, source: tea.md, section: brewing, revision: "7", title: Tea, heading: Brewing, context: [], at: null,
                     location: {line: 12}, snippet: Steep for three minutes., score: 0.0164, signals: [lexical]}
                version: 1
                took_us: 85
        <<: &failures
          "400": {$ref: "#/components/responses/Invalid"}
          "401": {$ref: "#/components/responses/Unauthorized"}
          "403": {$ref: "#/components/responses/Forbidden"}
          "404": {$ref: "#/components/responses/NotFound"}
          "409": {$ref: "#/components/responses/Conflict"}
          "410": {$ref: "#/components/responses/Ended"}
          "413": {$ref: "#/components/responses/TooLarge"}
          "422": {$ref: "#/components/responses/PluginFailed"}
          "429": {$ref: "#/components/responses/Busy"}
          "500": {$ref: "#/components/responses/Fault"}
          "503": {$ref: "#/components/responses/Unavailable"}
          "507": {$ref: "#/components/responses/Full"}
  /v1/_search:
    post:
      operationId: searchScopes
      tags: [Searching]
      summary: Search several scopes as one
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JointQuery"}
            example: {scopes: [notes, work], q: tea}
      responses:
        "200":
          description: The hits that one scope would give if it held all their sources.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/JointAnswer"}
              example: {results: [{<<: *hit, scope: notes}], scopes: [{scope: notes, version: 1}, {scope: work, version: 0}], took_us: 310}
        <<: *failures

  /v1/{scope}/upsert:
    parameters: *scoped
    post:
      operationId: upsert
      tags: [Writing]
      summary: Write one whole source
      description: Once answered, the source is durable and searchable. The first write creates the scope.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Upsert"}
            examples:
              text:
                summary: A text for searchd to cut
                value: {source: coffee.md, media_type: text/markdown, text: "# Coffee\nGrind it fresh.", fields: {lang: en}}
              sections:
                summary: Your own sections
                value: &source
                  source: tea.md
                  revision: "7"
                  title: Tea
                  fields: {lang: en}
                  sections: [{id: brewing, heading: Brewing, location: {line: 12}, chunks: [{text: Steep for three minutes.}]}]
      responses:
        "200":
          description: Written, or already at that revision.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/UpsertResult"}
              example: &written {source: tea.md, revision: "7", written: true, chunks: 1, version: 1}
        <<: *failures
  /v1/{scope}/file:
    parameters: *scoped
    put:
      operationId: putFile
      tags: [Writing]
      summary: Write a file of any format
      description: A file of records, such as a CSV, becomes one source for each record, in one commit.
      parameters:
        - {name: source, in: query, required: true, description: The id. Its extension gives the format., schema: {$ref: "#/components/schemas/SourceID"}, example: milk.md}
        - {name: id_column, in: query, description: The column of a record's id., schema: &string {type: string}}
        - {name: title_column, in: query, description: The column of a record's title., schema: *string}
        - {name: text_column, in: query, description: The column of a record's text., schema: *string}
      requestBody: &file
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
            example: "# Milk\nWarm it gently."
      responses:
        "200":
          description: As for an upsert.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FileResult"}
              example: {<<: *written, source: milk.md}
        <<: *failures
  /v1/{scope}/delete:
    parameters: *scoped
    post:
      operationId: delete
      tags: [Writing]
      summary: Remove one source, or all that pass a filter
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Delete"}
            examples:
              source: {value: {source: old.md}}
              filter: {value: {filter: {year: {$lt: 2020}}}}
      responses:
        "200":
          description: Whether anything was removed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DeleteResult"}
              example: &deleted {source: old.md, deleted: true}
        <<: *failures
  /v1/{scope}/batch:
    parameters: *scoped
    post:
      operationId: batch
      tags: [Writing]
      summary: Upsert and delete in one commit
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Batch"}
            example: {ops: [{upsert: *source}, {delete: {source: old.md}}]}
      responses:
        "200":
          description: Every operation's own answer, in order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BatchResult"}
              example: {outcome: committed, version: 1, results: [*written, *deleted]}
        <<: *failures
  /v1/{scope}/known:
    parameters: *scoped
    post:
      operationId: known
      tags: [Writing]
      summary: Ask which vectors are stored
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [hashes]
              properties:
                hashes: {type: array, maxItems: 100000, items: &hash {type: string, pattern: "^[0-9a-f]{64}$"}}
            example: {hashes: &hashes [a9f74d1ec36ebdeb2da3f6e5868090cd2a2d20b3dcca7b62f60304b1d3d9ef42]}
      responses:
        "200":
          description: The hashes that have a vector on a live chunk, sorted and distinct.
          content:
            application/json:
              schema: {type: object, required: [known], properties: {known: {type: array, items: *hash}}}
              example: {known: *hashes}
        <<: *failures

  /v1/{scope}/sources:
    parameters: *scoped
    get:
      operationId: listSources
      tags: [Reading]
      summary: List sources in byte order
      parameters:
        - {name: after, in: query, description: The last page's next., schema: *string}
        - &limit {$ref: "#/components/parameters/limit"}
        - {name: stale, in: query, description: Only those cut by another chunker than the scope would use now., schema: &boolean {type: boolean}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SourcesPage"}
              example: {sources: [&listed {source: tea.md, revision: "7", at: null, chunks: 1}], next: null}
        <<: *failures
  /v1/{scope}/source:
    parameters: *scoped
    get:
      operationId: getSource
      tags: [Reading]
      summary: Read one whole source
      parameters:
        - {name: id, in: query, required: true, schema: {$ref: "#/components/schemas/SourceID"}, example: tea.md}
      responses:
        "200":
          description: The upsert that reproduces it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Upsert"}
              example: {<<: *source, space: null}
        <<: *failures
  /v1/{scope}/export:
    parameters: *scoped
    get:
      operationId: export
      tags: [Reading]
      summary: Read every source, from one snapshot
      responses:
        "200":
          description: JSON Lines, each an Upsert. An export that fails midway ends with an Error, and its body is left unfinished.
          content:
            application/x-ndjson:
              example: |
                {"source":"tea.md","revision":"7","space":null,"origin":{"language":"english","sources":1},"sections":[]}
        <<: *failures
  /v1/{scope}/changes:
    parameters: *scoped
    get:
      operationId: listChanges
      tags: [Reading]
      summary: List the live sources written after a version
      parameters:
        - {name: after, in: query, description: A version., schema: &whole {type: integer, minimum: 0}, example: 0}
        - {name: cursor, in: query, description: The last page's next., schema: *string}
        - *limit
      responses:
        "200":
          description: One page, by version and then id. A deleted source leaves no trace.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ChangesPage"}
              example: {sources: [{<<: *listed, version: 1}], next: null, version: 1}
        <<: *failures
  /v1/{scope}/timeline:
    parameters: *scoped
    get:
      operationId: timeline
      tags: [Reading]
      summary: List recent commits
      responses:
        "200":
          description: The commits that changed the ref, newest first.
          content:
            application/json:
              schema: {type: object, required: [commits], properties: {commits: {type: array, items: {$ref: "#/components/schemas/Commit"}}}}
              example: {commits: [{version: 1, time: "2026-03-01T09:00:00.25Z", upserts: 1, deletes: 0}]}
        <<: *failures

  /v1/{scope}/refs:
    parameters: *scoped
    get:
      operationId: listRefs
      tags: [Refs]
      summary: List branches and tags
      responses:
        "200":
          description: main, then the rest in byte order.
          content:
            application/json:
              schema: {type: object, required: [refs], properties: {refs: {type: array, items: {$ref: "#/components/schemas/Ref"}}}}
              example:
                refs: [&main {name: main, kind: branch, version: 7, sources: 120, chunks: 480, space: null, language: english, behind: false}]
        <<: *failures
  /v1/{scope}/refs/{name}:
    parameters:
      - *scope
      - {name: name, in: path, required: true, schema: &name {type: string, minLength: 1, maxLength: 128}, example: trial}
      - *ref
    put:
      operationId: createRef
      tags: [Refs]
      summary: Make a branch or a tag
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                kind: {type: [string, "null"], enum: [branch, tag, null], default: branch}
                from: {<<: &optionalName {type: [string, "null"], minLength: 1, maxLength: 128}, description: By default the request's ref.}
            example: {kind: branch, from: main}
      responses: &oneRef
        "200":
          description: The ref.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Ref"}
              example: {<<: *main, name: trial, from: main}
        <<: *failures
    get:
      operationId: getRef
      tags: [Refs]
      summary: Read a branch or a tag
      responses: *oneRef
    delete:
      operationId: deleteRef
      tags: [Refs]
      summary: Delete a branch or a tag
      responses:
        "200":
          description: Whether there was one.
          content:
            application/json:
              schema: {type: object, required: [name, deleted], properties: {name: *string, deleted: *boolean}}
              example: {name: trial, deleted: true}
        <<: *failures
  /v1/{scope}/promote:
    parameters: *scoped
    post:
      operationId: promote
      tags: [Refs]
      summary: Give main another ref's content
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [from]
              properties:
                from: *name
                if_version: {<<: &optionalWhole {type: [integer, "null"], minimum: 0}, description: "The present version of main, to discard the changes that the ref lacks."}
            example: {from: trial}
      responses:
        "200":
          description: promoted is false if main had that content already.
          content:
            application/json:
              schema: {type: object, required: [promoted, version], properties: {promoted: *boolean, version: *whole}}
              example: {promoted: true, version: 9}
        <<: *failures

  /v1/{scope}/reindex:
    parameters: *scoped
    post:
      operationId: startReindex
      tags: [Upkeep]
      summary: Change the embedder or the language in the background
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                embedder: &optionalString {type: [string, "null"]}
                language: *optionalString
                promote: {<<: &flag {type: [boolean, "null"]}, default: true, description: Switch main once it is done.}
            example: {language: french, promote: false}
      responses: &reindexing
        "200":
          description: The latest reindex.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ReindexStatus"}
              example: {state: running, ref: reindex, language: french, promote: false, sources: 120, sources_done: 30, chunks: 480, chunks_done: 115}
        <<: *failures
    get:
      operationId: getReindex
      tags: [Upkeep]
      summary: Read the progress of a reindex
      responses: *reindexing
    delete:
      operationId: cancelReindex
      tags: [Upkeep]
      summary: Cancel a reindex, and delete its branch
      responses:
        "200":
          description: Whether there was one.
          content:
            application/json:
              schema: {type: object, required: [cancelled], properties: {cancelled: *boolean}}
              example: {cancelled: true}
        <<: *failures
  /v1/{scope}/compact:
    parameters: *scoped
    post:
      operationId: compact
      tags: [Upkeep]
      summary: Merge and erase now
      description: Answers once all that was removed before the request has left storage.
      responses: &status
        "200":
          description: The scope's status.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
              example: {exists: true, sources: 120, chunks: 480, bytes: 210944, space: null, semantic: "off", version: 7, segments: 1,
                        embedder: null, erasure: {pending: false, due_at: null, held_by: []}}
        <<: *failures
  /v1/{scope}/check:
    parameters: *scoped
    post:
      operationId: check
      tags: [Upkeep]
      summary: Verify a scope's files, and look for a word in them
      requestBody:
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {find: {type: [string, "null"], maxLength: 4096}}}
            example: {find: steep}
      responses:
        "200":
          description: The report. Damage is part of it, and not an error.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CheckReport"}
              example: {ok: true, objects: 2, bytes: 210944, damage: [], orphans: [], found: []}
        <<: *failures
  /v1/{scope}/backup:
    parameters: *scoped
    post:
      operationId: backup
      tags: [Upkeep]
      summary: Copy a scope to other storage
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [to]
              properties: &backup
                to: {type: string, minLength: 1, description: "A storage URL, or an absolute path on the server's machine."}
                verify: {<<: *flag, description: Also compare what the destination has already.}
                bucket:
                  type: [object, "null"]
                  description: How to reach an s3:// destination, in place of the server's settings.
                  additionalProperties: false
                  properties: {endpoint: *optionalString, region: *optionalString, access_key_id: *optionalString, secret_access_key: *optionalString, allow_http: *flag}
            example: {to: /var/backups/searchd}
      responses:
        "200":
          description: The copy is whole.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ScopeCopy"}
              example: &copy {scope: notes, state: live, version: 7, objects: 2, bytes: 210944, sent: 2, sent_bytes: 210944, pruned: 0}
        <<: *failures
  /v1/_backup:
    post:
      operationId: backupScopes
      tags: [Upkeep]
      summary: Copy several scopes, or all
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [to]
              properties:
                <<: *backup
                scopes: {type: [array, "null"], minItems: 1, items: &scopeName {$ref: "#/components/schemas/ScopeName"}, description: By default all.}
            example: {to: /var/backups/searchd, scopes: [notes]}
      responses:
        "200":
          description: The scopes that were copied, and those that failed.
          content:
            application/json:
              schema:
                type: object
                required: [scopes, failed]
                properties:
                  scopes: {type: array, items: {$ref: "#/components/schemas/ScopeCopy"}}
                  failed: {type: array, items: {type: object, required: [scope, error, message], properties: {scope: *string, error: *string, message: *string}}}
              example: {scopes: [*copy], failed: []}
        <<: *failures

  /v1:
    get:
      operationId: listScopes
      tags: [Scopes]
      summary: List scopes in byte order
      parameters:
        - {name: after, in: query, description: The last page's next., schema: *string}
        - *limit
      responses:
        "200":
          description: One page. Dropped and ended scopes are left out.
          content:
            application/json:
              schema: {type: object, required: [scopes, next], properties: {scopes: &strings {type: array, items: *string}, next: *optionalString}}
              example: {scopes: [notes, work], next: null}
        <<: *failures
  /v1/{scope}/status:
    parameters: *scoped
    get:
      operationId: status
      tags: [Scopes]
      summary: Read counts, space and version
      responses: *status
  /v1/{scope}:
    parameters: &doomed
      - {name: scope, in: path, required: true, schema: *scopeName, example: scratch}
      - *ref
    delete:
      operationId: drop
      tags: [Scopes]
      summary: Remove all of a scope's content, in every ref
      responses:
        "200":
          description: Whether it had any. The next write starts afresh.
          content:
            application/json:
              schema: {type: object, required: [dropped], properties: {dropped: *boolean}}
              example: {dropped: true}
        <<: *failures
  /v1/{scope}/end:
    parameters: *doomed
    post:
      operationId: end
      tags: [Scopes]
      summary: Drop a scope, and refuse its writes for ever
      responses:
        "200":
          description: It has ended. This cannot be undone.
          content:
            application/json:
              schema: {type: object, required: [ended, dropped], properties: {ended: *boolean, dropped: *boolean}}
              example: {ended: true, dropped: true}
        <<: *failures

  /v1/_tokens:
    post:
      operationId: mintToken
      tags: [Server]
      summary: Sign a short-lived token for a browser
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [scopes]
              properties:
                scopes: {<<: *strings, minItems: 1, description: The names or patterns that it may search.}
                filter: {allOf: [{$ref: "#/components/schemas/Filter"}, {type: object}], description: It sees only what passes.}
                expires_in: {type: [integer, "null"], minimum: 1, maximum: 86400, description: Seconds.}
            example: {scopes: [notes], filter: {lang: en}, expires_in: 600}
      responses:
        "200":
          description: A JSON Web Token.
          content:
            application/json:
              schema: {type: object, required: [token, expires_at], properties: {token: *string, expires_at: {type: string, format: date-time}}}
              example: {token: HEADER.CLAIMS.SIGNATURE, expires_at: "2026-03-01T09:10:00Z"}
        <<: *failures
  /v1/_plugins:
    get:
      operationId: listPlugins
      tags: [Server]
      summary: List the plugins
      responses:
        "200":
          description: What is loaded, and since when.
          content:
            application/json:
              schema:
                type: object
                required: [plugins, loaded_at]
                properties: {plugins: {type: array, items: {$ref: "#/components/schemas/Plugin"}}, loaded_at: &time {type: string, format: date-time}}
              example:
                plugins:
                  - {name: transcript, kind: chunker, module: transcript.wasm, abi: 1, pinned: false, trusted: false, allow_hosts: [], secrets: [],
                     sha256: a9f74d1ec36ebdeb2da3f6e5868090cd2a2d20b3dcca7b62f60304b1d3d9ef42}
                loaded_at: "2026-03-01T09:00:00Z"
        <<: *failures
  /v1/_plugins/cut:
    post:
      operationId: cut
      tags: [Server]
      summary: Show how a chunker cuts a file, and store nothing
      parameters:
        - {name: source, in: query, required: true, description: The file's name. Its extension gives the format., schema: {type: string, minLength: 1}, example: milk.md}
        - {name: chunker, in: query, schema: {type: string, default: auto}}
        - {name: embedder, in: query, description: "The model that counts the tokens, which are otherwise estimated.", schema: *string}
        - {name: max_tokens, in: query, description: "The room for a chunk. By default the model's window, or 512.", schema: {type: integer, minimum: 1, maximum: 1048576}}
      requestBody: *file
      responses:
        "200":
          description: One document, or one for each of the first 100 records.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CutResult"}
              example:
                max_tokens: 512
                documents: [{source: milk.md, media_type: text/markdown, title: Milk, sections: [{id: milk, chunks: [{text: Warm it gently.}], tokens: [4]}]}]
                more: false
        <<: *failures
  /v1/_plugins/reload:
    post:
      operationId: reload
      tags: [Server]
      summary: Read the configuration again
      responses:
        "200":
          description: The plugins that changed, and the settings that wait for a restart.
          content:
            application/json:
              schema: {type: object, required: [changed, needs_restart], properties: {changed: *strings, needs_restart: *strings}}
              example: {changed: [transcript], needs_restart: []}
        <<: *failures
  /v1/_cluster:
    get:
      operationId: cluster
      tags: [Server]
      summary: Show the nodes of the cluster, and which hold some scopes
      parameters:
        - {name: scopes, in: query, description: "Up to 100 names, with commas between them.", schema: *string, example: notes}
      responses:
        "200":
          description: What the node that answers knows. Outside a cluster both lists are empty.
          content:
            application/json:
              schema:
                type: object
                required: [nodes, scopes]
                properties:
                  nodes:
                    type: array
                    items:
                      type: object
                      required: [name, url, self, state, differs]
                      properties:
                        name: *string
                        url: *string
                        self: *boolean
                        state: {type: string, enum: [up, aside, unreachable]}
                        differs: {type: array, items: *string, description: The settings in which it is unlike the node that answers.}
                  scopes:
                    type: array
                    items: {type: object, required: [scope, owner, replicas], properties: {scope: *string, owner: *string, replicas: *strings}}
                  as_of: {type: string, format: date-time, description: When etcd last gave the membership.}
                  trouble: {type: string, description: Why this node is not registered.}
              example:
                nodes: [{name: a, url: "http://10.0.0.7:8080", self: true, state: up, differs: []}]
                scopes: [{scope: notes, owner: a, replicas: []}]
        <<: *failures
  /v1/_node/step:
    post:
      operationId: searchStep
      tags: [Server]
      summary: Do one step of a search that spans nodes
      description: Only nodes may ask each other this.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [query, step], properties: {query: {type: object}, step: *string}}
            example: {query: {scopes: [notes], q: tea}, step: e30=}
      responses:
        "200":
          description: A reply that only the node that asked can read.
          content:
            application/json:
              schema: {type: object, required: [reply], properties: {reply: *string}}
              example: {reply: e30=}
        <<: *failures
  /v1/_node:
    get:
      operationId: nodeState
      tags: [Server]
      summary: Ask a node of a cluster whether it wants requests
      description: Only nodes may ask each other this.
      responses:
        "200":
          description: The node's own state.
          content:
            application/json:
              schema:
                type: object
                required: [storage, aside, uses]
                properties:
                  storage: {type: boolean, description: Its last question to the storage was answered.}
                  aside: {type: boolean, description: "It wants no requests, since it is cut off from storage that others reach."}
                  uses: {type: array, items: *string, description: "The nodes to which it may send requests, or has some in flight."}
              example: {storage: true, aside: false, uses: [a, b, c]}
        <<: *failures
  /healthz:
    get:
      operationId: health
      tags: [Server]
      summary: Ask whether the server is alive
      security: []
      responses:
        "200":
          description: busy is true until the start-up sweep, erasures and drops have finished.
          content:
            application/json:
              schema: {type: object, required: [ok, busy], properties: {ok: *boolean, busy: *boolean}}
              example: {ok: true, busy: false}
        <<: &publicFailures
          "400": {$ref: "#/components/responses/Invalid"}
          "429": {$ref: "#/components/responses/Busy"}
          "500": {$ref: "#/components/responses/Fault"}
  /metrics:
    get:
      operationId: metrics
      tags: [Server]
      summary: Read the metrics, with a key to all scopes
      responses:
        "200":
          description: Prometheus's text format.
          content: {text/plain: {schema: *string, example: "searchd_open_scopes 2\n"}}
        <<: *failures
  /debug/pprof/{name}:
    get:
      operationId: profile
      tags: [Server]
      summary: Take a profile, as an admin of all scopes
      parameters:
        - {name: name, in: path, required: true, schema: {type: string, minLength: 1}, example: heap, description: "heap, allocs, goroutine, threadcreate, or profile for the CPU."}
        - {name: seconds, in: query, schema: {type: integer, minimum: 1, maximum: 120}, description: How long to sample the CPU. The default is 30.}
      responses:
        "200":
          description: A file for go tool pprof.
          content: {application/octet-stream: {example: a gzipped protocol buffer}}
        <<: *failures
  /openapi.json:
    get:
      operationId: describe
      tags: [Server]
      summary: Read this description
      responses:
        "200":
          description: An OpenAPI document.
          content:
            application/json:
              schema: {type: object}
              example: {openapi: 3.1.0, info: {title: searchd, version: "1"}, paths: {}}
        <<: *failures
  /mcp:
    post:
      operationId: mcp
      tags: [Server]
      summary: Send a message of the Model Context Protocol
      description: Streamable HTTP with no session. The tools are search, read_source and list_scopes, with the caller's rights.
      parameters:
        - {name: Accept, in: header, required: true, schema: {type: string, enum: ["application/json, text/event-stream"]}}
      requestBody:
        required: true
        content:
          application/json:
            schema: &rpc {type: [object, array], description: JSON-RPC 2.0 of at most 1 MiB.}
            example: {jsonrpc: "2.0", id: 1, method: tools/call, params: {name: list_scopes, arguments: {}}}
      responses:
        <<: *failures
        "200":
          description: The result or the error of a call.
          content:
            application/json:
              schema: *rpc
              example: {jsonrpc: "2.0", id: 1, result: {content: [{type: text, text: '{"scopes":["notes"]}'}], structuredContent: {scopes: [notes]}}}
        "202": {description: The message was a notification.}
        "400": &rpcRefusal
          description: "`invalid`, or an error of JSON-RPC."
          content: {application/json: {schema: {type: object}, example: {error: invalid, message: not a message of the Model Context Protocol}}}
        "404": *rpcRefusal
        "413": {$ref: "#/components/responses/TooLarge"}
    get:
      operationId: mcpStream
      tags: [Server]
      summary: Learn that there is no stream of events
      responses:
        <<: *failures
        "405":
          description: Always, which is how the protocol says so.
          headers: {Allow: {required: true, schema: *string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}, example: {error: invalid, message: /mcp has no stream of events}}}
  /ui:
    get:
      operationId: toPage
      tags: [Page]
      summary: Go to the web page
      security: []
      responses:
        "302":
          description: To /ui/.
          headers: {Location: {required: true, schema: *string}}
          content: {application/json: {schema: {type: object}, example: {}}}
        <<: *publicFailures
  /ui/:
    get:
      operationId: page
      tags: [Page]
      summary: Open the web page
      security: []
      responses:
        "200":
          description: The page, which asks for a token.
          content: {text/html: &html {schema: *string, example: "<!doctype html>"}}
        <<: *publicFailures
  /ui/{name}:
    get:
      operationId: pageFile
      tags: [Page]
      summary: Read a file of the web page
      security: []
      parameters: [{name: name, in: path, required: true, schema: {type: string, minLength: 1}, example: style.css}]
      responses:
        "200":
          description: The file.
          content:
            text/html: *html
            text/css: {schema: *string, example: "body { margin: 0 }"}
            text/javascript: {schema: *string, example: "export {};"}
            image/svg+xml: {schema: *string, example: "<svg/>"}
        "404": {$ref: "#/components/responses/NotFound"}
        <<: *publicFailures

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: "The server's token, a key, or a signed token."}

  parameters:
    scope: {name: scope, in: path, required: true, schema: *scopeName, example: notes}
    ref: {name: ref, in: query, description: The branch or tag to work on., schema: {<<: *name, default: main}, example: main}
    limit: {name: limit, in: query, description: The size of a page., schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}

  responses:
    Invalid:
      description: "`invalid`: a broken form or limit, or a request that arrived incomplete."
      content:
        application/json:
          schema: &error {$ref: "#/components/schemas/Error"}
          example: {error: invalid, message: "sections[0].chunks[2].text: must be a string, not a number"}
    Unauthorized:
      description: "`unauthorized`: the token is missing or wrong."
      headers: {WWW-Authenticate: {required: true, schema: *string}}
      content: {application/json: {schema: *error, example: {error: unauthorized, message: the token is missing or wrong}}}
    Forbidden:
      description: "`forbidden`: the key or the token lacks the right."
      content: {application/json: {schema: *error, example: {error: forbidden, message: this key may not write to the scope}}}
    NotFound:
      description: "`not_found`: no such route, source or ref, or the wrong method."
      content: {application/json: {schema: *error, example: {error: not_found, message: the scope has no such source}}}
    Conflict:
      description: "Stored state refuses it: `conflict`, `space_changed`, `missing_vectors`, `hash_conflict`, `ref_exists`, `ref_in_use` or `read_only`."
      content: {application/json: {schema: *error, example: {error: conflict, message: the source has another revision, current: "8"}}}
    Ended:
      description: "`ended`: the scope takes no more writes."
      content: {application/json: {schema: *error, example: {error: ended, message: the scope was ended}}}
    TooLarge:
      description: "`too_large`: the body is over 64 MiB, or over what the server has room for."
      content: {application/json: {schema: *error, example: {error: too_large, message: the body is over 64 MiB}}}
    PluginFailed:
      description: "`plugin_failed`: a chunker or an embedder refused the input, or broke."
      content: {application/json: {schema: *error, example: {error: plugin_failed, message: the chunker refused the text}}}
    Busy:
      description: "`busy`: nothing was done. Try again."
      headers: &retry {Retry-After: {required: true, description: Seconds to wait., schema: *whole}}
      content: {application/json: {schema: *error, example: {error: busy, message: other writes have all the memory}}}
    Fault:
      description: "`engine`, a fault in searchd, or `corrupt`, damage to this scope's stored bytes."
      content: {application/json: {schema: *error, example: {error: engine, message: the server failed; its log has the detail}}}
    Unavailable:
      description: "`storage`, `fenced`, `embedder_unavailable` or `unavailable`. After `ambiguous` the write may have been committed: send it again."
      headers: *retry
      content: {application/json: {schema: *error, example: {error: unavailable, message: the search took too long, reason: timeout}}}
    Full:
      description: "`full`: the disk or a quota has no room. Nothing was written."
      content: {application/json: {schema: *error, example: {error: full, message: the disk is full}}}

  schemas:
    ScopeName: {type: string, pattern: "^[a-z0-9][a-z0-9_-]{0,127}$"}
    SourceID: {type: string, minLength: 1, maxLength: 1024}
    Error:
      type: object
      required: [error, message]
      properties:
        error:
          type: string
          description: What programs should test.
          enum: [invalid, unauthorized, forbidden, not_found, conflict, space_changed, missing_vectors, hash_conflict, ref_exists, ref_in_use, read_only,
                 ended, too_large, plugin_failed, busy, engine, corrupt, storage, fenced, ambiguous, embedder_unavailable, unavailable, full]
        message: {type: string, description: The cause and the fix. Its wording may change.}
        current: {description: "The source's revision, or the scope's space.", anyOf: [*string, {$ref: "#/components/schemas/Space"}, &null {type: "null"}]}
        hashes: {<<: *strings, description: The chunks that need a vector.}
        reason: {type: string, description: Why it is unavailable.}
        scopes: {<<: *strings, description: The followed scopes that are not covered.}

    Space:
      type: object
      description: Says which vectors are comparable. Two are equal when all three keys are.
      additionalProperties: false
      required: [model, dimensions]
      properties:
        model: *name
        dimensions: {type: integer, minimum: 1, maximum: 4096}
        version: {type: [string, "null"], maxLength: 128}
    Vector:
      description: Finite numbers, or base64 of little-endian float32, as many as the space has dimensions.
      anyOf: [{type: array, maxItems: 4096, items: &number {type: number}}, *string, *null]
    Value: {anyOf: [*string, *number, *boolean]}
    Fields:
      type: [object, "null"]
      description: Metadata. A key has 1 to 64 bytes, and does not start with $.
      additionalProperties:
        anyOf: [&value {$ref: "#/components/schemas/Value"}, {type: array, maxItems: 256, items: *value}, *null]
    Filter:
      type: [object, "null"]
      description: Keeps what meets every entry. A key is a field, $source or $at, with a value to equal or with operators.
      properties:
        $and: &filters {type: array, minItems: 1, items: &filter {$ref: "#/components/schemas/Filter"}}
        $or: *filters
        $not: *filter
      additionalProperties: {anyOf: [*value, {$ref: "#/components/schemas/Operators"}]}
    Operators:
      type: object
      additionalProperties: false
      minProperties: 1
      properties:
        {$eq: *value, $ne: *value, $gt: *value, $gte: *value, $lt: *value, $lte: *value,
         $in: &values {type: array, maxItems: 10000, items: *value}, $nin: *values, $prefix: *string, $exists: *boolean}

    Upsert:
      type: object
      description: A whole source, with either text or sections.
      anyOf: [{required: [text]}, {required: [sections]}]
      additionalProperties: false
      required: [source]
      properties:
        source: {$ref: "#/components/schemas/SourceID"}
        revision: {<<: *optionalName, description: Your name for this content. By default it is derived. The current one writes nothing.}
        replaces: &replaces {type: [string, "null"], maxLength: 128, description: Only if this is the current revision. Empty means only if there is none.}
        title: &title {type: [string, "null"], maxLength: 2048}
        default_title: {<<: *title, description: The title of a text that gets no other.}
        at: &at {type: [string, "null"], maxLength: 40, description: "A time, or any string that sorts as bytes."}
        fields: &fields {$ref: "#/components/schemas/Fields"}
        text: {<<: *optionalString, description: The document for searchd to cut.}
        media_type: &label {type: [string, "null"], maxLength: 256}
        chunker: *label
        sections: {type: [array, "null"], maxItems: 50000, items: {$ref: "#/components/schemas/Section"}}
        cut_by:
          type: [object, "null"]
          description: What cut the sections, as an export gives it.
          additionalProperties: false
          properties: {chunker: *string, media_type: *label}
        space:
          <<: &optionalSpace {anyOf: [{$ref: "#/components/schemas/Space"}, *null]}
          description: The space of your own vectors, or null for words only. Left out, it is the scope's.
        embedder: {<<: *label, description: "The embedder that a new scope takes, or none."}
        origin:
          type: [object, "null"]
          description: What a new scope takes from the exported one.
          additionalProperties: false
          properties:
            language: *optionalString
            record: &record {anyOf: [{$ref: "#/components/schemas/EmbedderRecord"}, *null]}
            sources: *optionalWhole
    Section:
      type: object
      additionalProperties: false
      required: [id, chunks]
      properties: &section
        id: {type: string, minLength: 1, maxLength: 256, description: Unique within the source.}
        heading: *title
        context: {type: [array, "null"], maxItems: 16, items: {type: string, maxLength: 512}, description: The headings above it.}
        at: *at
        location: &location {type: [object, "null"], description: "Any object of up to 1,024 bytes, which hits return."}
        chunks: {type: array, maxItems: 100000, items: {$ref: "#/components/schemas/Chunk"}}
    Chunk:
      type: object
      additionalProperties: false
      required: [text]
      properties:
        text: {type: string, maxLength: 32768}
        hash: {<<: *hash, type: [string, "null"], description: A chunk without a vector takes that of a live chunk with this hash.}
        vector: {$ref: "#/components/schemas/Vector"}
    EmbedderRecord:
      type: object
      description: Who made a scope's vectors.
      additionalProperties: false
      properties:
        {name: *optionalString, model: *optionalString, digest: *optionalString, pooling: *optionalString,
         query_prefix: *optionalString, document_prefix: *optionalString, probes: *optionalString}
    UpsertResult:
      type: object
      required: &upserted [source, revision, written, chunks, version]
      properties: &upsertResult {source: *string, revision: *string, written: *boolean, chunks: *whole, version: *whole}
    FileResult:
      type: object
      required: *upserted
      properties: {<<: *upsertResult, records: *whole, deleted: *whole, notes: *strings}
    Delete:
      type: object
      description: Names either a source or a filter.
      anyOf: [{required: [source]}, {required: [filter]}]
      additionalProperties: false
      properties:
        source: {type: [string, "null"], maxLength: 1024}
        filter: *filter
        replaces: *replaces
        everywhere: {<<: *flag, description: From every branch and tag. Not in a batch.}
    DeleteResult:
      type: object
      required: [deleted]
      properties: {source: *string, deleted: *boolean, count: {<<: *whole, description: How many passed the filter.}}
    Batch:
      type: object
      additionalProperties: false
      required: [ops]
      properties:
        ops:
          type: array
          maxItems: 10000
          items:
            type: object
            description: Either an upsert or a delete.
            additionalProperties: false
            minProperties: 1
            properties:
              upsert: {anyOf: [{$ref: "#/components/schemas/Upsert"}, *null]}
              delete: {anyOf: [{$ref: "#/components/schemas/Delete"}, *null]}
        stream: {<<: *label, description: "The sender's name. With sequence, it makes a retry safe."}
        sequence: *optionalWhole
    BatchResult:
      type: object
      required: [outcome, version, results]
      properties:
        outcome: {type: string, enum: [committed, no_change, reconciled]}
        version: *whole
        results: {type: array, items: {oneOf: [{$ref: "#/components/schemas/UpsertResult"}, {$ref: "#/components/schemas/DeleteResult"}]}}

    Query:
      type: object
      description: Needs something to search by, a filter or a sort.
      additionalProperties: false
      properties:
        <<: &query
          q: {type: [string, "null"], maxLength: 8192}
          mode: {type: [string, "null"], enum: [hybrid, lexical, semantic, null], default: hybrid}
          syntax: {type: [string, "null"], enum: [plain, web, null], default: plain, description: 'web also reads "a phrase", +word, -word, prefix* and title:word.'}
          typos: {<<: *flag, description: Also match near spellings.}
          prefix: {<<: *flag, description: Treat the last word as unfinished.}
          vector: {$ref: "#/components/schemas/Vector"}
          space: *optionalSpace
          limit: {type: [integer, "null"], minimum: 1, maximum: 1000, default: 10}
          offset: {<<: *optionalWhole, maximum: 10000, description: "Hits to pass over. With limit, at most 10,000."}
          depth: {<<: *optionalWhole, maximum: 10000, description: How many sections each leg of a hybrid search brings.}
          exact: {<<: *flag, description: Score every vector.}
          effort: {type: [number, "null"], minimum: 0, maximum: 100, description: "Trades the vector index's time for recall, from 0.1."}
          filter: *filter
          fields: *fields
          after: {<<: *at, description: Keeps sections whose at is this or later.}
          before: {<<: *at, description: Keeps sections whose at is earlier.}
          sort:
            type: [object, "null"]
            additionalProperties: false
            required: [field]
            properties:
              field: {type: string, description: "A field, $at or $source."}
              order: {type: [string, "null"], enum: [asc, desc, null], default: asc}
          count: {<<: *flag, description: Adds total to the answer.}
          facets: {type: [array, "null"], maxItems: 64, items: *string, description: The fields whose values to count.}
          weights:
            type: [object, "null"]
            description: For each leg and each field. 0 leaves it out.
            additionalProperties: false
            properties:
              {lexical: &weight {type: [number, "null"], minimum: 0, maximum: 100}, semantic: *weight,
               title: *weight, heading: *weight, context: *weight, body: *weight}
          fusion: {type: [string, "null"], enum: [rrf, score, null], default: rrf}
          group: {type: [string, "null"], enum: [section, source, null], default: section}
          include: {type: [array, "null"], items: {type: string, enum: [text, fields, highlights, scores, explain]}, description: Keys to add to each hit.}
          bare: {<<: *flag, description: "Read no stored text, for speed."}
        min_position: {<<: *optionalWhole, description: The position that a followed scope must have reached.}
        min_version: {<<: *optionalWhole, description: "A version that a write returned, which the search must see."}
    JointQuery:
      type: object
      additionalProperties: false
      required: [scopes]
      properties:
        scopes: {type: array, minItems: 1, maxItems: 1000, items: *scopeName}
        <<: *query
    Answer:
      type: object
      required: [results, version, took_us]
      properties:
        <<: &answer
          results: {type: array, items: {$ref: "#/components/schemas/Hit"}}
          total: {<<: *whole, description: The number of sections that match.}
          facets:
            type: object
            additionalProperties: {type: array, items: {type: object, required: [value, count], properties: {value: *value, count: *whole}}}
          took_us: *whole
        version: *whole
        indexed_through: {<<: *whole, description: The watermark of a followed scope.}
    JointAnswer:
      type: object
      required: [results, scopes, took_us]
      properties:
        <<: *answer
        scopes: {type: array, items: {type: object, required: [scope, version], properties: {scope: *string, version: *whole, indexed_through: *whole}}}
    Hit:
      type: object
      required: [rank, source, section, revision, title, heading, context, at, location, snippet, score, signals]
      properties:
        rank: *whole
        scope: {type: string, description: In a search of several scopes.}
        source: *string
        section: *string
        revision: *string
        title: *string
        heading: *optionalString
        context: *strings
        at: *optionalString
        location: *location
        snippet: {type: string, description: "Up to 300 bytes of plain text: escape it for HTML."}
        score: *number
        signals: {type: array, items: {type: string, enum: [lexical, semantic]}, description: The legs that found it.}
        text: {type: string, description: The whole chunk.}
        fields: *fields
        highlights: {type: array, items: {type: array, minItems: 2, maxItems: 2, items: *whole}, description: "[from, to) byte ranges in the snippet."}
        scores: {type: object, description: BM25F and cosine., properties: {lexical: *number, semantic: *number}}
        explain:
          type: object
          properties: {fusion: {type: string, enum: [rrf, score]}, lexical: &leg {$ref: "#/components/schemas/LegShare"}, semantic: *leg}
    LegShare:
      type: object
      description: What one leg adds to a hit's score.
      required: [section, score, weight, share]
      properties:
        rank: *whole
        section: *string
        score: *number
        weight: *number
        share: *number
        words:
          type: array
          items:
            type: object
            required: [word, term, score, idf, counts]
            properties:
              word: *string
              term: *string
              score: *number
              idf: *number
              counts: {type: object, properties: {title: *whole, heading: *whole, context: *whole, body: *whole}}

    SourcesPage:
      type: object
      required: [sources, next]
      properties:
        sources:
          type: array
          items:
            type: object
            required: [source, revision, at, chunks]
            properties: &sourceInfo {source: *string, revision: *string, at: *optionalString, chunks: *whole}
        next: *optionalString
    ChangesPage:
      type: object
      required: [sources, next, version]
      properties:
        sources: {type: array, items: {type: object, required: [source, revision, at, chunks, version], properties: {<<: *sourceInfo, version: *whole}}}
        next: *optionalString
        version: {<<: *whole, description: The last page's is the after of your next poll.}
    Commit:
      type: object
      required: [version, time, upserts, deletes]
      properties: {version: *whole, time: *time, upserts: *whole, deletes: *whole, promoted: *boolean}
    Ref:
      type: object
      required: [name, kind, version, sources, chunks, space, language, behind]
      properties:
        name: *string
        kind: {type: string, enum: [branch, tag]}
        from: *string
        version: *whole
        sources: *whole
        chunks: *whole
        space: *optionalSpace
        embedder: *string
        language: *string
        behind: {type: boolean, description: main has changes that it lacks.}
        damaged: *boolean
    ReindexStatus:
      type: object
      required: [state]
      properties:
        state: {type: string, enum: [none, running, ready, promoted]}
        ref: *string
        embedder: *string
        language: *string
        promote: *boolean
        sources: *whole
        sources_done: *whole
        chunks: *whole
        chunks_done: *whole
        error: {type: string, description: Why the last attempt failed.}
    Status:
      type: object
      description: A scope that does not exist has only exists, and perhaps coverage and indexing.
      required: [exists]
      properties:
        exists: *boolean
        sources: *whole
        chunks: *whole
        bytes: *whole
        segments: *whole
        space: *optionalSpace
        semantic: {type: string, enum: ["on", "off"]}
        version: *whole
        embedder: *record
        erasure:
          type: object
          description: Whether removed bytes are still in storage, when they will be gone, and what keeps them on purpose.
          required: [pending, due_at, held_by]
          properties: {pending: *boolean, due_at: {<<: *time, type: [string, "null"]}, held_by: *strings}
        reindex: {$ref: "#/components/schemas/ReindexStatus"}
        stale_analysis: {type: boolean, description: It needs a reindex.}
        key_id: {type: string, description: The id of the key of its keyed terms.}
        other_key: {type: boolean, description: Its settings have another key.}
        coverage:
          type: object
          description: Only for a followed scope.
          required: [state, indexed_through, lag, reason]
          properties: {state: *string, indexed_through: *whole, lag: *whole, reason: *optionalString, degraded: *boolean}
        indexing:
          type: object
          description: Only while the server is indexing files into it.
          required: [files, files_done, bytes, bytes_done]
          properties: {files: *whole, files_done: *whole, bytes: *whole, bytes_done: *whole}
    CheckReport:
      type: object
      required: [ok, objects, bytes, damage, orphans, found]
      properties:
        ok: *boolean
        objects: *whole
        bytes: *whole
        damage: {type: array, items: {type: object, required: [object, problem], properties: {object: *string, problem: *string}}}
        orphans:
          type: array
          items:
            type: object
            required: [object, state, bytes]
            properties: {object: *string, state: &state {type: string, enum: [current, old_root, orphan, unfinished, foreign, unknown]}, bytes: *whole}
        found:
          type: array
          items:
            type: object
            required: [object, state, parts, live, removed, sources]
            properties: {object: *string, state: *state, parts: *strings, live: *whole, removed: *whole, sources: *strings}
    ScopeCopy:
      type: object
      required: [scope, state, version, objects, bytes, sent, sent_bytes, pruned]
      properties:
        {scope: *string, state: {type: string, enum: [live, dropped, ended]}, version: *whole, objects: *whole, bytes: *whole,
         sent: *whole, sent_bytes: *whole, pruned: *whole}
    CutResult:
      type: object
      required: [max_tokens, documents, more]
      properties:
        max_tokens: *whole
        more: {type: boolean, description: The file has further records.}
        documents:
          type: array
          items:
            type: object
            required: [source, media_type, title, sections]
            properties:
              source: *string
              media_type: *string
              title: *string
              at: *string
              fields: *fields
              sections:
                type: array
                items:
                  type: object
                  required: [id, chunks, tokens]
                  properties: {<<: *section, tokens: {type: array, items: *whole, description: The size of each chunk.}}
    Plugin:
      type: object
      required: [name, kind, module, abi, sha256, pinned, trusted, allow_hosts, secrets]
      properties:
        {name: *string, kind: *string, module: *string, abi: *whole, sha256: *string, pinned: *boolean,
         trusted: *boolean, allow_hosts: *strings, folder: *string, secrets: *strings}
