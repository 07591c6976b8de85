# The description behind notes.toml.
openapi: 3.0.3
info: { title: Notes, version: "1" }
servers: [{ url: "https://notes.example/v1" }]
security: [{ token: [] }]
paths:
  /login:
    post:
      security: []
      requestBody:
        content:
          application/json:
            schema:
              required: [name, password]
              properties: { name: { type: string, example: ada }, password: { type: string } }
      responses:
        200: { description: A token }
        401: { $ref: "#/components/responses/Unauthorized" }
  /notes:
    get:
      responses:
        200: { description: The user's notes }
        429: { $ref: "#/components/responses/TooMany" }
    post:
      parameters: [{ in: header, name: Idempotency-Key, schema: { type: string } }]
      requestBody:
        content:
          application/json:
            schema:
              required: [id, title, folder_id]
              properties:
                id: { type: integer, readOnly: true }
                title: { type: string }
                text: { type: string }
                folder_id: { type: integer }
      responses:
        201: { description: The new note }
        409: { $ref: "#/components/responses/Conflict" }
        422: { $ref: "#/components/responses/Invalid" }
  /notes/{id}:
    parameters: &id [{ in: path, name: id, required: true, schema: { type: integer } }]
    get:
      responses:
        200: { description: The note }
        404: { $ref: "#/components/responses/NotFound" }
    delete:
      parameters: [{ in: header, name: Idempotency-Key, schema: { type: string } }]
      responses: { 204: { description: Deleted } }
  /notes/{id}/image:
    parameters: *id
    put:
      requestBody: { content: { image/png: {} } }
      responses: { 204: { description: Stored } }
  /search:
    get:
      parameters: [{ in: query, name: q, required: true, example: milk, schema: { type: string } }]
      responses: { 200: { description: The notes that match } }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  schemas:
    Problem:
      required: [code, title]
      properties: { code: { type: string }, title: { type: string } }
  responses:
    Unauthorized:
      description: A problem
      content:
        application/problem+json:
          schema: { allOf: [{ $ref: "#/components/schemas/Problem" }, { properties: { code: { enum: [no_session, bad_login] } } }] }
    NotFound:
      description: A problem
      content:
        application/problem+json:
          schema: { allOf: [{ $ref: "#/components/schemas/Problem" }, { properties: { code: { enum: [not_found] } } }] }
    Conflict:
      description: A problem
      content:
        application/problem+json:
          schema: { allOf: [{ $ref: "#/components/schemas/Problem" }, { properties: { code: { enum: [title_taken] } } }] }
    Invalid:
      description: A problem
      content:
        application/problem+json:
          schema: { allOf: [{ $ref: "#/components/schemas/Problem" }, { properties: { code: { enum: [invalid] } } }] }
    TooMany:
      description: A problem
      content:
        application/problem+json:
          schema: { allOf: [{ $ref: "#/components/schemas/Problem" }, { properties: { code: { enum: [slow_down] } } }] }
