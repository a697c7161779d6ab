# ungrain_embed(TARGET FUNCTION FILE...) compiles text files into TARGET and defines
#     std::span<const ungrain::EmbeddedFile> ungrain::FUNCTION();
# Each file is named without its folder. This file is also the script that writes the source.
if(CMAKE_SCRIPT_MODE_FILE)
    set(entries "")
    foreach(path IN LISTS FILES)
        get_filename_component(name ${path} NAME)
        file(READ ${path} text)
        string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
    endforeach()
    file(WRITE ${OUTPUT} "#include \"base/embedded.h\"\nnamespace ungrain {\n"
        "static constexpr EmbeddedFile ${FUNCTION}_table[] = {\n${entries}};\n"
        "std::span<const EmbeddedFile> ${FUNCTION}() { return ${FUNCTION}_table; }\n}\n")
    return()
endif()

function(ungrain_embed target function)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} "-DFILES=${ARGN}"
                -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        COMMENT "Embedding ${function}" VERBATIM)
    target_sources(${target} PRIVATE ${output})
endfunction()
