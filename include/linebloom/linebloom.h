// Everything in linebloom::linebloom. The Guava-compatible filter has its own header and library.
#pragma once

#include "linebloom/auto_sizing.h"
#include "linebloom/cache_guard.h"
#include "linebloom/concurrent_filter.h"
#include "linebloom/error.h"
#include "linebloom/expiring_filter.h"
#include "linebloom/growing_filter.h"
#include "linebloom/keyed.h"
#include "linebloom/open_any.h"
#include "linebloom/sizing.h"
#include "linebloom/target.h"
#include "linebloom/window_filter.h"
