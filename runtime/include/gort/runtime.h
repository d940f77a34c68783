// Everything that the runtime offers.
//
// The one rule: between two calls that can wait, a goroutine is an ordinary thread. A call marked
// "Waits" may return on another thread, unless the goroutine owns a pthread lock. So no use of a
// thread_local may span one: see Local.
#pragma once

#include <gort/chan.h>
#include <gort/deadline.h>
#include <gort/go.h>
#include <gort/local.h>
#include <gort/result.h>
#include <gort/run.h>
#include <gort/select.h>
#include <gort/stats.h>
#include <gort/sync.h>
#include <gort/task.h>
#include <gort/timer.h>
#include <gort/trace.h>
