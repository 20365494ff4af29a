#include "tests.h"

void test_board(void) {
    p3_manifest *manifest;
    p3_board *board, *clone;
    p3_doc *out, *limits = parse("{\"perSecond\":1,\"burst\":1,\"maxOpen\":1,\"ttlTicks\":2,\"keepTicks\":0}");
    p3_doc *heal = parse("{\"kind\":\"signal\",\"signal\":{\"kind\":\"heal\",\"to\":\"medic\"}}");
    p3_seat captain = {0, 0}, medic = {0, 2};
    p3_str text = read_file("tests/cases/arena.json");
    FAILS(p3_manifest_parse(text, &manifest, &error), P3_INVALID, "intents.signal");
    OK(p3_manifest_parse_adding_signals(text, &manifest, &error));
    FAILS(p3_board_new(manifest, NULL, 0, p3_doc_root(heal), &board, &error), P3_INVALID, "perSecond");
    OK(p3_board_new(manifest, (uint32_t[]){0}, 1, p3_doc_root(limits), &board, &error));

    OK(p3_board_apply(board, captain, p3_doc_root(heal), 5, &out, &error));
    SAME(take(out), "{\"ok\":true}");
    OK(p3_board_apply(board, (p3_seat){0, 99}, p3_doc_root(heal), 5, &out, &error));
    SAME(take(out), "{\"ok\":false,\"code\":\"forbidden_role\"}");
    OK(p3_board_clone(board, &clone, &error));
    p3_board_advance(board, 7);
    CHECK(p3_board_version(board, medic) == 2 && p3_board_version(clone, medic) == 1);
    OK(p3_board_seat(board, medic, &out, &error));
    SAME(take(out), "{\"inbox\":[],\"sent\":[]}");
    OK(p3_board_team(clone, 0, &out, &error));
    SAME(take(out), "[{\"kind\":\"heal\",\"id\":\"sg_1\",\"from\":\"captain\",\"to\":\"medic\",\"tick\":5,\"expires\":7,\"state\":\"submitted\"}]");

    p3_board_free(board);
    p3_board_free(clone);
    p3_manifest_free(manifest);
    p3_doc_free(limits);
    p3_doc_free(heal);
}
