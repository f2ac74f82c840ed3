// Graphviz often fails on a labelled edge between clusters that stays within one rank. So all ranks
// are chosen together, and every edge counts: one that points back is written in reverse.
#include "frontend/inspect/dot.h"

#include <string.h>

static const char *const attributes[] = {
    [DOT_OPERATION] = "fillcolor=white",
    [DOT_VIEW] = "fillcolor=white color=gray60 style=\"rounded,filled,dashed\"",
    [DOT_PORT] = "fillcolor=\"#d9f0d3\" color=\"#3f8f4a\" style=filled",
    [DOT_CONSTANT] = "fillcolor=gray95 color=gray60 style=filled",
    [DOT_MEMORY] = "fillcolor=\"#fde3c8\" color=\"#c85a00\" style=filled",
    [DOT_SCRATCH] = "fillcolor=\"#cfe2f8\" color=\"#1f62b5\" style=filled",
    [DOT_KERNEL_CLUSTER] =
        "fillcolor=\"#f0f5fc\" color=\"#7f9fc9\" margin=14 style=\"rounded,filled\"",
    [DOT_LOOP_CLUSTER] = "fillcolor=\"#f8f2fb\" color=\"#8a55a8\" style=\"rounded,filled,dashed\"",
    [DOT_OPERATION_CLUSTER] = "fillcolor=gray97 color=gray75 style=\"rounded,filled\"",
    [DOT_PLAIN_EDGE] = "",
    [DOT_SCRATCH_EDGE] = " color=\"#1f62b5\" fontcolor=\"#1f62b5\" penwidth=1.6",
    [DOT_MEMORY_EDGE] = " color=\"#c85a00\" fontcolor=\"#a84b00\" penwidth=1.6",
    [DOT_BACK_EDGE] = " color=\"#8a55a8\" fontcolor=\"#8a55a8\" style=dashed dir=back",
};

dot_picture *dot_new(ir_context *context) {
    dot_picture picture = {context, .edges = {context}};
    return ir_copy(context, &picture, sizeof(picture));
}

dot_item *dot_add(dot_picture *picture, dot_item *cluster, dot_style style, const char *title) {
    dot_item *item = IR_NEW(picture->context, dot_item);
    *item = (dot_item){picture->item_count++, style, title};
    IR_PUSH(picture->context, &cluster->members, item);
    return item;
}

void dot_add_detail(dot_picture *picture, dot_item *item, const char *detail) {
    IR_PUSH(picture->context, &item->details, detail);
}

// Labels are DOT's HTML-like strings, which are parsed as XML and then still have escapes like \N.
static void write_escaped(ir_text *text, const char *plain) {
    static const char special[] = "&<>\\\n";
    static const char *const escapes[] = {"&amp;", "&lt;", "&gt;", "\\\\", "<br/>"};
    while (*plain != '\0') {
        int length = (int)strcspn(plain, special);
        ir_write(text, "%.*s", length, plain);
        plain += length;
        if (*plain != '\0') {
            ir_write(text, "%s", escapes[strchr(special, *plain++) - special]);
        }
    }
}

static bool is_cluster(const dot_item *item) {
    return item->style == DOT_KERNEL_CLUSTER || item->style == DOT_LOOP_CLUSTER ||
           item->style == DOT_OPERATION_CLUSTER;
}

void dot_connect(dot_picture *picture, const dot_item *from, const dot_item *to, dot_style style,
                 const char *label) {
    const char *key = ir_format(picture->context, "%zu %zu %s", from->id, to->id, label);
    if (ir_map_get(&picture->known_edges, key, strlen(key)) != NULL) {
        return;
    }
    ir_map_put(picture->context, &picture->known_edges, key, strlen(key), from);
    // An edge to a cluster goes to its first node, and stops at the frame.
    const dot_item *head = to;
    while (is_cluster(head) && head->members.count > 0) {
        head = head->members.items[0];
    }
    if (is_cluster(head)) {
        return;
    }
    bool is_back = style == DOT_BACK_EDGE;
    ir_write(&picture->edges, "  n%zu -> n%zu [", (is_back ? head : from)->id,
             (is_back ? from : head)->id);
    if (head != to) {
        ir_write(&picture->edges, "lhead=cluster_%zu ", to->id);
    }
    ir_write(&picture->edges, "label=< ");
    write_escaped(&picture->edges, label);
    ir_write(&picture->edges, " >%s]\n", attributes[style]);
}

static void write_label(ir_text *text, const dot_item *item) {
    ir_write(text, "label=<<b>");
    write_escaped(text, item->title);
    ir_write(text, "</b>");
    for (size_t i = 0; i < item->details.count; i++) {
        ir_write(text, "<br/><font point-size=\"9\" color=\"gray25\">");
        write_escaped(text, item->details.items[i]);
        ir_write(text, "</font>");
    }
    ir_write(text, "> %s", attributes[item->style]);
}

static void write_members(ir_text *text, const dot_item *cluster, int indent) {
    for (size_t i = 0; i < cluster->members.count; i++) {
        const dot_item *item = cluster->members.items[i];
        if (!is_cluster(item)) {
            ir_write(text, "%*sn%zu [", indent, "", item->id);
            write_label(text, item);
            ir_write(text, "]\n");
            continue;
        }
        ir_write(text, "%*ssubgraph cluster_%zu {\n%*s  graph [", indent, "", item->id, indent, "");
        write_label(text, item);
        ir_write(text, "]\n");
        write_members(text, item, indent + 2);
        ir_write(text, "%*s}\n", indent, "");
    }
}

void dot_write(ir_text *text, const dot_picture *picture) {
    ir_write(text, "digraph weft {\n"
                   "  graph [fontname=Helvetica fontsize=11 labeljust=l ranksep=0.25 nodesep=0.3 "
                   "compound=true newrank=true]\n"
                   "  node [fontname=Helvetica fontsize=11 shape=box style=\"rounded,filled\" "
                   "height=0.3 margin=\"0.12,0.05\"]\n"
                   "  edge [fontname=Helvetica fontsize=9 color=gray40 fontcolor=gray30 "
                   "arrowsize=0.7]\n");
    write_members(text, &picture->top, 2);
    ir_write(text, "%s}\n", ir_text_string(&picture->edges));
}
