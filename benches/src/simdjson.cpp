// simdjson behind a C interface; simdjson.rs documents each task. Every text is padded.

#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <vector>

using namespace simdjson;

namespace {

// The folds of fold.rs.
constexpr uint64_t NULL_ = 0x6e756c6c, FALSE_ = 0x66616c73;
constexpr uint64_t STRING = 0x73747269, ARRAY = 0x61727261, OBJECT = 0x6f626a65;

struct Digest {
    static uint64_t mix(uint64_t state, uint64_t value) {
        uint64_t product = ((state << 23 | state >> 41) ^ value) * 0x9e3779b97f4a7c15;
        return product ^ (product >> 32);
    }
    static uint64_t string(std::string_view text) {
        uint64_t state = STRING;
        for (uint8_t byte : text) state = mix(state, byte);
        return state;
    }
};

struct Sum {
    static uint64_t mix(uint64_t state, uint64_t value) { return state + value; }
    static uint64_t string(std::string_view text) {
        return text.empty() ? 0 : text.size() + uint8_t(text[0]);
    }
};

template <class Fold> uint64_t fold(dom::element value);

// Without `flatten` GCC calls simdjson's accessors, which costs more than the rest of the walk.
template <class Fold> [[gnu::flatten, gnu::noinline]] uint64_t fold_array(dom::array array) {
    uint64_t state = ARRAY;
    for (dom::element element : array) state = Fold::mix(state, fold<Fold>(element));
    return state;
}

template <class Fold> [[gnu::flatten, gnu::noinline]] uint64_t fold_object(dom::object object) {
    uint64_t sum = OBJECT;
    for (auto [key, value] : object) sum += Fold::mix(Fold::string(key), fold<Fold>(value));
    return sum;
}

template <class Fold> uint64_t fold(dom::element value) {
    switch (value.type()) {
    case dom::element_type::ARRAY: return fold_array<Fold>(value.get_array().value_unsafe());
    case dom::element_type::OBJECT: return fold_object<Fold>(value.get_object().value_unsafe());
    case dom::element_type::DOUBLE: {
        double number = value.get_double().value_unsafe() + 0.0;
        uint64_t bits;
        std::memcpy(&bits, &number, sizeof bits);
        return bits;
    }
    case dom::element_type::STRING: return Fold::string(value.get_string().value_unsafe());
    case dom::element_type::INT64: return value.get_int64().value_unsafe();
    case dom::element_type::UINT64: return value.get_uint64().value_unsafe();
    case dom::element_type::BOOL: return FALSE_ + value.get_bool().value_unsafe();
    default: return NULL_;
    }
}

// The authors of all tweets and retweets, through either of simdjson's interfaces.
template <class Root> [[gnu::flatten]] uint64_t user_ids(Root &&root) {
    std::vector<uint64_t> ids;
    for (auto tweet : root["statuses"].get_array()) {
        ids.push_back(tweet["user"]["id"].get_uint64());
        auto retweet = tweet["retweeted_status"];
        if (!retweet.error()) ids.push_back(retweet["user"]["id"].get_uint64());
    }
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    uint64_t state = ARRAY;
    for (uint64_t id : ids) state = Digest::mix(state, id);
    return state;
}

enum class Task : uint8_t {
    Parse,
    Digest,
    Sum,
    UserIds,
    UserIdsOnDemand,
    CountMany,
    DigestMany,
    SumMany,
    StripWhitespace,
    Minify,
    Prettify,
};

struct Parser {
    const implementation *kernel;
    bool reuse;
    std::string kernel_name = kernel->name();
    dom::parser dom{};
    ondemand::parser on_demand{};
    std::string output{};
};

template <class Fold, class Read>
uint64_t fold_many(dom::parser &parser, padded_string_view text, Read read) {
    uint64_t state = ARRAY;
    constexpr size_t batch = dom::DEFAULT_BATCH_SIZE;
    dom::document_stream stream = parser.parse_many(text.data(), text.size(), batch);
    for (dom::element value : stream) state = Fold::mix(state, read(value));
    if (stream.truncated_bytes() != 0) throw simdjson_error(INCOMPLETE_ARRAY_OR_OBJECT);
    return state;
}

uint64_t perform(Parser &parser, dom::parser &dom, Task task, padded_string_view text) {
    auto parse = [&]() -> dom::element { return dom.parse(text.data(), text.size(), false); };
    std::string &output = parser.output;
    switch (task) {
    case Task::Parse: return parse(), 0;
    case Task::Digest: return fold<Digest>(parse());
    case Task::Sum: return fold<Sum>(parse());
    case Task::UserIds: return user_ids(parse());
    case Task::UserIdsOnDemand: return user_ids(ondemand::document(parser.on_demand.iterate(text)));
    case Task::CountMany: return fold_many<Sum>(dom, text, [](dom::element) { return 1; }) - ARRAY;
    case Task::DigestMany: return fold_many<Digest>(dom, text, fold<Digest>);
    case Task::SumMany: return fold_many<Sum>(dom, text, fold<Sum>);
    case Task::Minify: return (output = minify(parse())).size();
    case Task::Prettify: return (output = prettify(parse())).size();
    case Task::StripWhitespace: {
        size_t len;
        output.resize(std::max(output.size(), text.size() + SIMDJSON_PADDING));
        if (auto error = minify(text.data(), text.size(), output.data(), len)) {
            throw simdjson_error(error);
        }
        return len;
    }
    }
    throw simdjson_error(UNEXPECTED_ERROR);
}

} // namespace

extern "C" {

// An empty name asks for simdjson's own choice of kernel.
Parser *shim_new(const char *name, size_t len, bool reuse) {
    static const std::string best = get_active_implementation()->name();
    auto kernel = get_available_implementations()[len ? std::string(name, len) : best];
    return kernel && kernel->supported_by_runtime_system() ? new Parser{kernel, reuse} : nullptr;
}

void shim_free(Parser *parser) { delete parser; }

const char *shim_version() { return SIMDJSON_VERSION; }

const char *shim_kernel(const Parser *parser) { return parser->kernel_name.c_str(); }

const char *shim_output(const Parser *parser) { return parser->output.data(); }

bool shim_run(Parser *parser, Task task, const char *bytes, size_t len, uint64_t *answer) try {
    // The choice of kernel is global, and one comparison may use two of them.
    static auto &active = get_active_implementation();
    if (active != parser->kernel) active = parser->kernel;

    padded_string_view text(bytes, len, len + SIMDJSON_PADDING);
    if (parser->reuse) {
        *answer = perform(*parser, parser->dom, task, text);
    } else {
        dom::parser fresh;
        *answer = perform(*parser, fresh, task, text);
    }
    return true;
} catch (const std::exception &) {
    return false;
}
}
