//! A small axum API whose errors all go through one type.

use std::sync::{Arc, Mutex};

use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, Serialize, Deserialize)]
struct Book {
    title: String,
    pages: u32,
}

type Shelf = Arc<Mutex<Vec<Book>>>;

struct Refusal(StatusCode, &'static str);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"code": self.1}))).into_response()
    }
}

const NOT_FOUND: Refusal = Refusal(StatusCode::NOT_FOUND, "not_found");

/// The API, with one book on its shelf.
pub fn router() -> Router {
    let shelf = Arc::new(Mutex::new(vec![Book { title: "Emma".into(), pages: 474 }]));
    Router::new()
        .route("/books", get(list).post(add))
        .route("/books/{number}", get(read))
        .fallback(async || NOT_FOUND)
        .method_not_allowed_fallback(async || {
            Refusal(StatusCode::METHOD_NOT_ALLOWED, "wrong_method")
        })
        .with_state(shelf)
}

async fn list(State(shelf): State<Shelf>) -> Json<Vec<Book>> {
    Json(shelf.lock().unwrap().clone())
}

// With a plain `Json<Book>`, axum would answer a bad body itself, in text, and the suite would fail.
async fn add(
    State(shelf): State<Shelf>,
    book: Result<Json<Book>, JsonRejection>,
) -> Result<StatusCode, Refusal> {
    let Json(book) = book.map_err(|rejection| Refusal(rejection.status(), "bad_body"))?;
    if book.pages == 0 {
        return Err(Refusal(StatusCode::UNPROCESSABLE_ENTITY, "no_pages"));
    }
    shelf.lock().unwrap().push(book);
    Ok(StatusCode::CREATED)
}

async fn read(
    State(shelf): State<Shelf>,
    number: Result<Path<usize>, PathRejection>,
) -> Result<Json<Book>, Refusal> {
    let Path(number) = number.map_err(|_| NOT_FOUND)?;
    shelf.lock().unwrap().get(number).cloned().map(Json).ok_or(NOT_FOUND)
}
