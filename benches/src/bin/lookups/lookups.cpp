// simdjson's side of the work that main.rs describes.

#include <simdjson.h>

using namespace simdjson;

namespace {

uint64_t number(simdjson_result<dom::element> value) {
    uint64_t number;
    return value.get(number) ? 1 : number;
}

simdjson_result<dom::element> look_up(dom::element subject, dom::element query) {
    if (query.is_null()) return subject;
    if (!query.is_string()) return subject.at(query.get_uint64());
    std::string_view key = query.get_string();
    return key[0] == '/' ? subject.at_pointer(key) : subject.at_key(key);
}

}  // namespace

extern "C" {

dom::parser *lookups_new() { return new dom::parser; }

void lookups_free(dom::parser *parser) { delete parser; }

bool lookups_parse(dom::parser *parser, const char *padded, size_t len) {
    return !parser->parse(padded, len, false).error();
}

[[gnu::flatten]] uint64_t lookups_sum(const dom::parser *parser) {
    dom::array subjects = parser->doc.root().at(0), queries = parser->doc.root().at(1);
    uint64_t sum = 0;
    for (dom::element subject : subjects) {
        for (dom::element query : queries) sum += number(look_up(subject, query));
    }
    return sum;
}
}
