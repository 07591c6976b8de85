openapi: 3.0.3
info: { title: Notes, version: "1" }
servers:
  - url: /v1
security:
  - token: []
paths:
  /notes:
    get:
      operationId: app.list_notes
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, default: 1000 } }
      responses:
        "200": { description: The caller's notes }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: app.create_note
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              additionalProperties: false
              properties:
                title: { type: string, minLength: 1, maxLength: 100, example: new }
                stars: { type: integer, minimum: 0, maximum: 5 }
      responses:
        "201": { description: The new note }
        "409": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /notes/{note_id}:
    parameters:
      - { name: note_id, in: path, required: true, schema: { type: integer }, example: 1 }
    get:
      operationId: app.read_note
      responses:
        "200": { description: The note }
        "404": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: app.delete_note
      responses:
        "204": { description: The note is gone }
        "404": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
components:
  securitySchemes:
    token: { type: http, scheme: bearer, x-bearerInfoFunc: app.token_info }
  responses:
    Problem:
      description: A refusal
      content:
        application/problem+json:
          schema:
            type: object
            required: [type, title, status]
            properties:
              type: { type: string }
              title: { type: string }
              status: { type: integer }
              detail: { type: string }
