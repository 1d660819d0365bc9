/* An interpreter: deep recursion, and many functions on one thread.
 * usage: script ROUNDS [THROW_EVERY]      a JavaScript throw is a longjmp */
#include <duktape.h>
#include <stdlib.h>

static const char program[] =
    "(function (rounds, throwEvery) {"
    "  function tree(depth) {"
    "    return depth == 0 ? 'leaf' : {name: 'n' + depth, kids: [tree(depth - 1), tree(depth - "
    "1)]};"
    "  }"
    "  for (var round = 1; round <= rounds; round++) {"
    "    var text = JSON.stringify(tree(4));"
    "    var words = text.replace(/[^a-z0-9]+/g, ' ').split(' ').sort();"
    "    eval('(' + text + ')').words = words.map(function (word) { return word.toUpperCase(); });"
    "    try {"
    "      JSON.parse(throwEvery && round % throwEvery == 0 ? text.slice(0, 90) : text);"
    "    } catch (error) {}"
    "  }"
    "})";

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    duk_context *context = duk_create_heap_default();
    duk_eval_string(context, program);
    duk_push_number(context, strtod(argv[1], NULL));
    duk_push_number(context, argc > 2 ? strtod(argv[2], NULL) : 0);
    duk_call(context, 2);
    duk_destroy_heap(context);
    return 0;
}
