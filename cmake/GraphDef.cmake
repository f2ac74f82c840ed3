# Generates the GraphDef reader from our own .proto, and adds it to the frontend.
set(proto_dir ${PROJECT_SOURCE_DIR}/frontend/graphdef)
set(generated_dir ${PROJECT_BINARY_DIR}/generated)
set(proto_sources ${generated_dir}/graphdef.pb-c.c ${generated_dir}/graphdef.pb-c.h)
file(MAKE_DIRECTORY ${generated_dir})
add_custom_command(OUTPUT ${proto_sources} DEPENDS ${proto_dir}/graphdef.proto VERBATIM
                   COMMAND ${WEFT_PROTOC_C} -I${proto_dir} --c_out=${generated_dir} graphdef.proto)
target_sources(weft_frontend_layer PRIVATE ${proto_sources})
target_include_directories(weft_frontend_layer SYSTEM PRIVATE ${generated_dir})
