/*
 * Denoises raw I420 frames from standard input to standard output.
 *
 *     cc denoise.c -o denoise $(pkg-config --cflags --libs ungrain)
 *     ./denoise night 1920 1080 <noisy.i420 >clean.i420
 */
#include <stdio.h>
#include <stdlib.h>

#include <ungrain/ungrain.h>

static int check(int code)
{
    if (code < 0) {
        fprintf(stderr, "denoise: %s\n", ungrain_error());
        exit(1);
    }
    return code;
}

static UngrainFrame make_frame(int width, int height)
{
    const size_t bytes = (size_t)width * height + (size_t)2 * ((width + 1) / 2) * ((height + 1) / 2);
    return (UngrainFrame){.struct_size = sizeof(UngrainFrame),
                          .planes = {{.data = malloc(bytes), .size = bytes}},
                          .format = UNGRAIN_FORMAT_I420,
                          .width = width,
                          .height = height};
}

static void write_frame(const UngrainFrame* frame)
{
    if (fwrite(frame->planes[0].data, frame->planes[0].size, 1, stdout) != 1 || fflush(stdout) != 0) {
        perror("denoise: cannot write");
        exit(1);
    }
}

int main(int argc, char** argv)
{
    if (argc != 4) {
        fputs("usage: denoise PRESET_OR_FILE WIDTH HEIGHT <in.i420 >out.i420\n", stderr);
        return 2;
    }
    const int width = atoi(argv[2]), height = atoi(argv[3]);
    const UngrainSettings settings = {.struct_size = sizeof settings, .config = argv[1]};
    UngrainContext* context;
    check(ungrain_open(&context, &settings));

    UngrainOutput output = {.struct_size = sizeof output};
    check(ungrain_describe(context, width, height, &output));
    UngrainFrame in = make_frame(width, height), out = make_frame(output.width, output.height);

    /* The device works between send and receive, so that is where the reading and writing go. */
    size_t got = fread(in.planes[0].data, 1, in.planes[0].size, stdin);
    int has_output = 0;
    while (got == in.planes[0].size) {
        check(ungrain_send(context, &in));
        if (has_output)
            write_frame(&out);
        got = fread(in.planes[0].data, 1, in.planes[0].size, stdin);
        has_output = check(ungrain_receive(context, &out)) == UNGRAIN_OK;
    }
    if (has_output)
        write_frame(&out);
    check(ungrain_drain(context));
    while (check(ungrain_receive(context, &out)) == UNGRAIN_OK)
        write_frame(&out);

    free(in.planes[0].data);
    free(out.planes[0].data);
    ungrain_close(context);
    if (got > 0)
        fputs("denoise: the input ends in mid-frame; is the size right?\n", stderr);
    return got > 0;
}
