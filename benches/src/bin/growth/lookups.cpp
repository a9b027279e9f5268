// simdjson's side of lookups.rs, which documents the work.

#include <simdjson.h>

using namespace simdjson;

extern "C" {

dom::document *lookups_parse(const char *bytes, size_t len) {
    auto document = std::make_unique<dom::document>();
    dom::parser parser;
    return parser.parse_into_document(*document, bytes, len).error() ? nullptr : document.release();
}

void lookups_free(dom::document *document) { delete document; }

[[gnu::flatten]] uint64_t lookups_sum(const dom::document *document) {
    dom::element subject = document->root().at(0), queries = document->root().at(1);
    uint64_t sum = 0, number;
    auto add = [&](auto value) { sum += value.get(number) ? 1 : number; };
    if (queries.is_null()) {
        for (dom::element element : subject.get_array()) add(element);
        return sum;
    }
    for (dom::element query : queries.get_array()) {
        add(query.is_string() ? subject.at_key(query.get_string()) : subject.at(query.get_uint64()));
    }
    return sum;
}
}
