"""FFmpeg's causal denoisers, each tuned for every noise level by a small search."""

# By peer and level. {sigma} is the clip's true RMS luma noise.
FILTERS = {
    "hqdn3d": {
        "g5": "hqdn3d=9:14.4:12.5:9.26",
        "g10": "hqdn3d=22.5:36:20:14.8",
        "g20": "hqdn3d=54:86.4:33.3:24.7",
        "camera": "hqdn3d=8.4:5.97:21:18.7",
        "real": "hqdn3d=4.22*{sigma}:2.5*{sigma}:2.5*{sigma}:1.03*{sigma}",
    },
    "nlmeans + hqdn3d": {
        "g5": "nlmeans=s=2.1:p=3:r=7:rc=1,nlmeans=s=1.68:p=3:r=1:rc=7,hqdn3d=0.593:1.93:7.2:6.67",
        "g10": "nlmeans=s=4.2:p=3:r=7:rc=1,nlmeans=s=3.36:p=3:r=1:rc=7,hqdn3d=1.19:5.79:9.6:10.7",
        "g20": "nlmeans=s=8.4:p=3:r=7:rc=1,nlmeans=s=8.4:p=3:r=1:rc=7,hqdn3d=1.58:7.11:16:17.8",
        "camera": "nlmeans=s=2.35:p=3:r=7:rc=1,nlmeans=s=1:p=3:r=1:rc=7,hqdn3d=1.35:2.16:12.6:16.8",
        "real": (
            "nlmeans=s='clip(0.63*{sigma},1,30)':p=3:r=7:rc=1,"
            "nlmeans=s='clip(0.336*{sigma},1,30)':p=3:r=1:rc=7,"
            "hqdn3d=0.6*{sigma}:0.694*{sigma}:1.2*{sigma}:1.6*{sigma}"
        ),
    },
}


def command(peer: str, level: str, sigma: float) -> list[str]:
    """Filters Y4M from standard input to standard output."""
    graph = FILTERS[peer][level].format(sigma=f"{sigma:.3g}")
    return ["ffmpeg", "-v", "error", "-i", "-", "-vf", graph, "-f", "yuv4mpegpipe", "-"]
